"""Answers are checked from the question's text alone, without the generators' own working."""

import re
from collections import Counter
from itertools import permutations, product

import pytest

from kairos.errors import KairosError
from kairos.questions.content import overlapping
from tests.support.question_files import load


def generate(split, count, seed, families=(), level=None):
    parts = [*families, f"split={split}", f"count={count}", f"level={level}" if level else ""]
    return load(f"generated:{','.join(parts)}", seed=seed).questions


def numbers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def solve_expression(text):
    return [eval(text.removeprefix("What is ").removesuffix("?"))]


def solve_equation(text):
    holds = eval("lambda x: " + re.fullmatch(r"If (.*), what is x\?", text)[1].replace("=", "=="))
    return [x for x in range(-200, 200) if holds(x)]


def solve_story(text):
    boxes, size, *rest = numbers(text)
    stock = [None] * size * boxes
    if "paying" in text:
        cost, unsold, price = rest
        assert unsold < len(stock)
        profit = sum(price for _ in stock[unsold:]) - sum([cost] * boxes)
        assert profit > 0
        return [profit]
    return [len(stock[sum(rest) :])]


def solve_sequence(text):
    _, first, *factor, step, place = numbers(text)
    if not factor:
        return [first + (place - 1) * step]
    growth = factor[0] ** (place - 1)
    return [first * growth + step * (growth - 1) // (factor[0] - 1)]


def solve_ordering(text):
    clues = [(a, b) if word == "before" else (b, a) for a, word, b in re.findall(r"(\w+) finished (\w+) (\w+)\.", text)]
    people = {name for clue in clues for name in clue}
    assert len(people) == numbers(text)[0]
    place = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh"].index(text.split()[-1][:-1])
    return {order[place] for order in permutations(people) if all(order.index(a) < order.index(b) for a, b in clues)}


def solve_swaps(text):
    held = dict(re.findall(r"(\w+) has (the \w+)", text))
    for a, b in re.findall(r"(\w+) and (\w+) swap", text):
        held[a], held[b] = held[b], held[a]
    return [held[re.search(r"does (\w+) have", text)[1]]]


def solve_implication(text):
    rules = re.findall(r"If (\w+) is (\w+), (\w+) is (\w+)\.", text)
    lamps = sorted({lamp for rule in rules for lamp in rule[::2]})
    lit = re.search(r"The (\w+) lamp is on", text)[1]
    worlds = [dict(zip(lamps, states, strict=True)) for states in product(("on", "off"), repeat=len(lamps))]
    worlds = [w for w in worlds if w[lit] == "on" and all(w[a] != p or w[b] == q for a, p, b, q in rules)]
    candidates = re.search(r"Of (\w+), (\w+), (\w+) and (\w+),", text).groups()
    return [lamp for lamp in candidates if all(world[lamp] == "on" for world in worlds)]


def solve_culprit(text):
    suspects = re.search(r"of (\w+), (\w+), (\w+) and (\w+) hid", text).groups()
    notes = [note.split() for note in re.findall(r'"It was (.*?)\."', text)]
    stated, true = numbers(text)
    assert stated == len(notes)
    return [who for who in suspects if sum((who in note) != (note[0] in ("not", "neither")) for note in notes) == true]


def run_program(text):
    printed = []
    exec(re.search(r"```python\n(.*)\n```", text, re.DOTALL)[1], {"print": printed.append})
    return printed


SOLVERS = {
    "expression": solve_expression,
    "equation": solve_equation,
    "story": solve_story,
    "sequence": solve_sequence,
    "ordering": solve_ordering,
    "swaps": solve_swaps,
    "implication": solve_implication,
    "culprit": solve_culprit,
    **dict.fromkeys(("assignments", "loop", "lists", "slices"), run_program),
}


@pytest.fixture(scope="module")
def train():
    return generate("train", 10_000, seed=0)


@pytest.fixture(scope="module")
def held_out():
    return generate("test", 30_000, seed=1)


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("family", ["arithmetic", "logic", "code"])
def test_the_gold_is_the_only_solution(family, level):
    questions = generate("test", 200 if family == "logic" else 1200, 3, [family], level)
    assert len({question.extra["form"] for question in questions}) == 4
    for question in questions:
        assert (question.source, question.extra["level"]) == (f"generated-{family}", level)
        solutions = SOLVERS[question.extra["form"]](question.text)
        assert [str(solution) for solution in solutions] == [question.options[question.answer]], question.text


def test_a_full_supply_has_no_duplicates_and_is_evenly_spread(train, held_out):
    both = train + held_out
    assert len({q.text for q in both}) == len({q.id for q in both}) == 40_000
    assert all(len(set(q.options)) == 4 and q.category == "reasoning" for q in both)
    cells = Counter((q.source, q.extra["level"]) for q in held_out)
    assert len(cells) == 9
    assert max(cells.values()) - min(cells.values()) <= 1


def test_splits_are_disjoint_across_seeds(train, held_out):
    assert not overlapping(held_out, train)
    narrow = {
        split: {q.text for seed in range(3) for q in generate(split, 1500, seed, ["arithmetic"], 1)}
        for split in ("train", "test")
    }
    assert not narrow["train"] & narrow["test"]


def by_value(option):
    return (int(option), "") if option.lstrip("-").isdigit() else (0, option)


@pytest.mark.parametrize("form", SOLVERS)
def test_position_rank_and_length_do_not_reveal_the_gold(held_out, form):
    questions = [q for q in held_out if q.extra["form"] == form]
    for key in (lambda option: 0, by_value, len):
        ranks = Counter(sorted(q.options, key=key).index(q.options[q.answer]) for q in questions)
        assert [ranks[rank] / len(questions) for rank in range(4)] == pytest.approx([0.25] * 4, abs=0.035)


def test_a_larger_count_extends_a_smaller(train):
    assert generate("train", 101, 0) == train[:101]


def test_the_seed_matters_and_the_order_of_families_does_not():
    assert generate("test", 20, 0) != generate("test", 20, 1)
    assert generate("test", 20, 0, ["code", "logic", "code"]) == generate("test", 20, 0, ["logic", "code"])


def test_an_exhausted_selection_says_how_many_there_are():
    with pytest.raises(KairosError, match=r"ran out after \d+ distinct train .* Ask for fewer"):
        generate("train", 100_000, 0, ["arithmetic"], 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"split": "dev"}, "Write it like.*split=train"),
        ({"count": -1}, "Write it like.*count=500"),
        ({"count": 0}, "Write it like.*count=500"),
        ({"count": 500_001}, "the limit is 500,000"),
        ({"level": 4}, "no difficulty level 4"),
        ({"families": ["logik"]}, "Did you mean 'logic'"),
        ({"families": ["family="]}, "Unknown question family"),
    ],
)
def test_bad_arguments_name_the_fix(change, message):
    with pytest.raises(KairosError, match=message):
        generate(**{"split": "test", "count": 1, "seed": 0} | change)
