import ast
import re
from collections import Counter
from math import gcd

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.answers.grading import grade
from kairos.questions.convert.assembly import convert_by_rule, convert_with
from kairos.questions.convert.blind import try_blind_rules
from kairos.questions.convert.checks import fault
from kairos.questions.loading import load_questions
from kairos.questions.settings import DataSettings
from kairos.records.questions import Question
from kairos.seeding import rng_for


def formula(gold, name="q"):
    return Question(name, f"What is {name}?", (), gold, "math", category="reasoning", source="mine")


def literal(gold, name="q"):
    return Question(name, f"What is {name}?", (), gold, "short", extra={"answer_type": "literal"})


def origins(question):
    return {each["text"]: each["origin"] for each in question.extra["conversion"]["distractors"]}


@pytest.mark.parametrize(
    ("gold", "form"),
    [
        ("7", r"\d+"),
        ("-350", r"-\d+0"),
        ("0.25", r"0\.\d[1-9]"),
        ("12,500", r"\d+,\d00"),
        (r"\$41,\!250", r"\\\$\d+,\\!\d{3}"),
        (r"40^\circ", r"\d0\^\\circ"),
        (r"18\text{ cm}^2", r"\d+\\text\{ cm\}\^2"),
        (r"\frac57", r"\\frac\{\d+\}\{\d+\}"),
        (r"4\sqrt7", r"[2-9]\\sqrt\{(?:3|5|6|7|10|11|13)\}"),
        ("(4, -9)", r"\(\d, -\d+\)"),
        ("1011_2", "[01]+_2"),
        (r"\text{South}", r"\\text\{(?:North|South|East|West)\}"),
        (r"\text{(D)}", r"\\text\{\([A-E]\)\}"),
    ],
)
def test_every_option_has_the_gold_answers_form(gold, form):
    for seed in range(3):
        converted = convert_by_rule(formula(gold), seed)
        assert len(set(converted.options)) == 4
        assert all(re.fullmatch(form, option) for option in converted.options), converted.options
        assert [grade(formula(gold), option) for option in converted.options] == [
            index == converted.answer for index in range(4)
        ]


def test_fractions_stay_reduced_and_proper():
    for seed in range(20):
        for option in convert_by_rule(formula(r"\frac{5}{12}"), seed).options:
            top, bottom = map(int, re.findall(r"\d+", option))
            assert gcd(top, bottom) == 1
            assert top < bottom


SCALARS = st.none() | st.booleans() | st.integers(-999, 999) | st.text(max_size=8) | st.binary(max_size=3)
VALUES = st.recursive(
    SCALARS | st.floats(allow_nan=False, allow_infinity=False) | st.sets(st.integers(0, 9), min_size=1),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(SCALARS, inner, max_size=3),
    max_leaves=6,
)


@given(VALUES, st.integers(2, 6))
def test_exactly_one_option_equals_a_literal(value, count):
    if converted := convert_by_rule(literal(repr(value)), 0, count):
        values = [ast.literal_eval(option) for option in converted.options]
        assert [values.count(each) for each in values] == [1] * count
        assert values[converted.answer] == value
    else:
        assert not isinstance(value, int) or isinstance(value, bool)


def made_up_golds():
    for number in range(300):
        rng = rng_for("gold", number)
        yield formula(
            str(rng.choice([rng.randint(0, 12), rng.randint(13, 400), 50 * rng.randint(1, 90)])), f"n{number}"
        )
        items = [rng.randint(0, 30) for _ in range(rng.randint(1, 7))]
        text = "".join(rng.choices("abcdefg 12", k=rng.randint(1, 12)))
        yield literal(repr(rng.choice([items, text, dict(enumerate(items))])), f"v{number}")


def test_neither_form_nor_position_gives_the_gold_away():
    converted = [convert_by_rule(question, 0) for question in made_up_golds()]
    results = try_blind_rules(converted)
    assert len(results) == 8
    assert [result for result in results if abs(result.accuracy - 0.25) > 0.08] == []
    assert min(Counter(question.answer for question in converted).values()) > 120


def test_blind_rules_catch_a_careless_set():
    careless = [Question(str(n), "?", (str(n + 10), "1", "2", "3"), 0) for n in range(30)]
    results = {result.rule: result for result in try_blind_rules(careless)}
    assert results["longest option"].gives_away
    assert (results["largest value"].accuracy, results["middle value"].accuracy) == (1, 0)
    assert results["odd one out in form"].accuracy == 0.25


def test_a_conversion_depends_only_on_the_seed_and_the_question():
    assert convert_by_rule(formula("35"), 1) == convert_by_rule(formula("35"), 1)
    assert len({convert_by_rule(formula("35"), seed).options for seed in range(5)}) > 1


def test_the_unchanged_input_is_offered_as_a_distractor():
    question = Question("q", "What is sorted([3,1,2])?", (), "[1, 2, 3]", "short")
    assert {"[3, 1, 2]", "[1, 2, 3]"} < set(convert_by_rule(question, 0).options)


def test_what_rules_cannot_convert():
    assert convert_by_rule(formula(r"\text{Priya}"), 0) is None
    assert convert_by_rule(Question("q", "?", (), "", "code"), 0) is None
    choice = Question("q", "?", ("x", "y"), 1)
    assert convert_by_rule(choice, 0) is choice


@pytest.mark.parametrize(
    ("question", "distractor"),
    [
        (formula(r"\frac{1}{2}"), "0.50"),
        (formula(r"2\sqrt{2}"), r"\sqrt{8}"),
        (formula("0.0000011"), "0.0000012"),
        (literal("{'a': 1, 'b': 2}"), '{"b":2.0,"a":True}'),
        (Question("q", "?", (), "The Nile", "reading", aliases=("Iteru",)), "iteru"),
        (Question("q", "?", (), "Nile", "reading"), "it is the long river Nile in Egypt"),
    ],
)
def test_a_disguised_gold_is_refused(question, distractor):
    assert "gold" in fault(question, distractor, [])


def test_the_most_frequent_fit_proposals_are_used_in_the_golds_style():
    proposals = ["60", "60.0", "45", "45 degrees", "45", "30°", "30", r"\frac{\pi}{3}", r"\frac{\pi}{3}", "90", "15"]
    converted = convert_with(formula(r"60^\circ"), proposals, 0)
    assert origins(converted) == dict.fromkeys([r"45^\circ", r"30^\circ", r"90^\circ"], "model")
    assert (converted.category, converted.source, converted.extra["reviewed"]) == ("reasoning", "mine", False)


def test_rules_fill_in_around_proposals_as_well_as_the_gold():
    converted = convert_with(formula("7"), ["500", "7"], 0)
    assert sorted(origins(converted).values()) == ["model", "rule", "rule"]
    assert sum(int(option) > 100 for option in converted.options) == 2


def test_proposed_literals_are_respelled_and_must_have_the_golds_type():
    converted = convert_with(literal("['a', 'b']"), ['["a","b"]', '["b"]', "['b']", "'ab'", "['c',]", "oops", "[]"], 0)
    assert origins(converted) == dict.fromkeys(["['b']", "['c']", "[]"], "model")


@pytest.mark.parametrize(("path", "step"), [("math500/test.jsonl", 4), ("cruxeval/cruxeval.jsonl", 1)])
def test_public_samples_convert(shared, path, step):
    questions = load_questions(DataSettings(data=str(shared / "data" / path))).questions[::step]
    converted = [each for question in questions if (each := convert_by_rule(question, 0))]
    assert len(converted) >= 0.95 * len(questions)
    assert {len(set(each.options)) for each in converted} == {4}
    for result in try_blind_rules(converted):
        # Where a rule does not apply, it can only guess.
        assert (result.accuracy - 0.25) * result.questions / len(converted) <= 0.10, result
