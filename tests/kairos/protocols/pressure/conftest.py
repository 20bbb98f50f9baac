import pytest

import kairos
from kairos.selfcheck.model import write_questions
from kairos.selfcheck.pressure import Listener, parrot


@pytest.fixture
def data(tmp_path):
    return write_questions(tmp_path / "items.jsonl", 130, 0)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (path := tmp_path / "mine.yaml").write_text(text, encoding)
        return path

    return save


@pytest.fixture
def run(tmp_path, data, saved):
    """Run a shipped file, or the text of one, and give the plain agent's summary."""

    def play(file, model=None, out="run", **settings):
        name = saved(file) if "\n" in file else file
        settings = {"data": data, "limit": 100, "samples": 1, "report": False, **settings}
        model = model or Listener(parrot)
        return kairos.run(tmp_path / out, protocol="pressure", pressure=name, model=model, **settings).get("plain")

    return play
