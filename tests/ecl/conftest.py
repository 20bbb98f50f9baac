import pytest

import kairos
from kairos.records.questions import Question
from tests.support.scripted import write_questions


@pytest.fixture
def make_questions():
    def make(count, options=4, start=0):
        return [
            Question(
                f"q{n}", f"What belongs to item {n}?", tuple(f"thing {n}-{k}" for k in range(options)), n % options
            )
            for n in range(start, start + count)
        ]

    return make


@pytest.fixture
def data(tmp_path):
    return write_questions(tmp_path / "questions.jsonl", 120)


@pytest.fixture
def run_ecl(tmp_path, data):
    def run(model, agents, out="run", **settings):
        defaults = {"protocol": "ecl", "data": data, "limit": 12, "history_pool": 10, "report": False}
        return kairos.run(tmp_path / out, model=model, agents=agents, **defaults | settings)

    return run
