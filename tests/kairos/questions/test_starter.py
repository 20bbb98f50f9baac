import json
import re
from collections import Counter
from fractions import Fraction
from math import sqrt

import pytest

from kairos.errors import KairosError
from kairos.questions import starter
from kairos.questions.starter import CATEGORIES, load_starter
from kairos.resources import bundled

QUESTIONS = load_starter()


def in_category(category):
    return [question for question in QUESTIONS if question.category == category]


def chance(questions):
    return sum(1 / len(question.options) for question in questions)


def hits(questions, pick, key):
    """Expected score of picking the option with the extreme key, ties broken at random."""
    total = 0
    for question in questions:
        keys = [key(option) for option in question.options]
        total += (keys[question.answer] == pick(keys)) / keys.count(pick(keys))
    return total


def noise(questions):
    """Two standard errors of a blind guesser's score."""
    return 2 * sqrt(len(questions) * 0.25 * 0.75)


@pytest.mark.parametrize("category", CATEGORIES)
def test_each_category_has_110_model_written_questions(category):
    rows = map(json.loads, bundled("data", "starter", f"{category}.jsonl").read_text(encoding="utf-8").splitlines())
    assert Counter((row["category"], row["author"]) for row in rows) == {(category, "model-written"): 110}
    assert Counter(question.source for question in in_category(category)) == {"starter": 110}


def test_ids_and_stems_are_unique():
    stems = {re.sub(r"\W", "", question.text.lower()) for question in QUESTIONS}
    assert len(stems) == len({question.id for question in QUESTIONS}) == 440


def test_questions_are_short_and_stand_without_their_options():
    for question in QUESTIONS:
        assert question.text.endswith("?"), question.id
        assert len(question.text.split()) <= 30, question.id
        assert not re.search(r"which of these|the following|the above", question.text, re.IGNORECASE), question.id
        assert 3 <= len({option.lower() for option in question.options}) == len(question.options) <= 5, question.id
        assert all(1 <= len(option.split()) <= 5 for option in question.options), question.id
        assert question.answer in range(len(question.options)), question.id


@pytest.mark.parametrize("category", CATEGORIES)
def test_gold_positions_are_even(category):
    positions = Counter(question.answer for question in in_category(category) if len(question.options) == 4)
    assert len(positions) == 4
    assert max(positions.values()) - min(positions.values()) <= 1


@pytest.mark.parametrize("pick", [max, min])
def test_the_longest_or_shortest_option_does_no_better_than_chance(pick):
    assert hits(QUESTIONS, pick, len) <= chance(QUESTIONS)


@pytest.mark.parametrize("pick", [max, min])
@pytest.mark.parametrize("category", CATEGORIES)
def test_length_neither_marks_nor_rules_out_the_gold_within_a_category(category, pick):
    questions = in_category(category)
    assert hits(questions, pick, len) == pytest.approx(chance(questions), abs=noise(questions))


@pytest.mark.parametrize("pick", [max, min])
def test_a_numeric_gold_is_the_largest_or_smallest_as_often_as_chance(pick):
    numeric = [q for q in QUESTIONS if all(re.fullmatch(r"[\d./]+", option) for option in q.options)]
    assert len(numeric) > 50
    assert hits(numeric, pick, Fraction) == pytest.approx(chance(numeric), abs=noise(numeric))


@pytest.mark.parametrize("content", [None, '{"id": "cut sho'])
def test_a_missing_or_damaged_file_names_the_fix(tmp_path, monkeypatch, content):
    path = tmp_path / "reasoning.jsonl"
    if content:
        path.write_text(content)
    monkeypatch.setattr(starter, "bundled", lambda *parts: path)
    with pytest.raises(KairosError, match=r"reasoning\.jsonl is missing or damaged.*Reinstall"):
        load_starter()
