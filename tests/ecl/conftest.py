import re
from itertools import count
from pathlib import Path

import pytest

import kairos
from tests.support.scripted import Scripted, write_questions
from tests.support.stored import episodes_of, manifest_of


@pytest.fixture
def data(tmp_path):
    return write_questions(tmp_path / "questions.jsonl", 120)


@pytest.fixture
def run_ecl(tmp_path, data):
    def run(model, agents, out="run", **settings):
        defaults = {"protocol": "ecl", "data": data, "limit": 12, "history_pool": 10, "report": False}
        return kairos.run(tmp_path / out, model=model, agents=agents, **defaults | settings)

    return run


@pytest.fixture
def build(tmp_path, run_ecl):
    """Return a build's episodes and facts. Item numbers are of one length, so that no text is part of another."""
    folders = map(str, count())

    def make(limit, options=4, **settings):
        data, out = write_questions(tmp_path / "built.jsonl", max(40, limit + 20), options, start=1000), next(folders)
        Path(data).write_text(re.sub(r"right \d+", r"\g<0>-0", Path(data).read_text()))  # As long as the wrong ones.
        run_ecl(Scripted(None), [], out, **{"data": data, "limit": limit, "history_pool": 20} | settings)
        return episodes_of(tmp_path / out), manifest_of(tmp_path / out)["build"]

    return make
