import pytest

from tests.support.scripted import write_questions


@pytest.fixture
def questions(tmp_path):
    return write_questions(tmp_path / "questions.jsonl", 120, categories=("even", "odd"))
