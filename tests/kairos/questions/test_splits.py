from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.errors import KairosError
from kairos.questions.content import overlapping
from kairos.questions.dataset import Dataset
from kairos.questions.loading import split_questions
from kairos.questions.sampling import split_dataset
from kairos.questions.settings import DataSettings
from kairos.questions.shuffling import shuffle_options
from kairos.records.questions import Question


def made(count, source="s", category="c", **extra):
    options = ("right", "wrong", "worse", "worst")
    return [
        Question(f"{source}{n}", f"{source} {n}?", options, 0, category=category, source=source, extra=extra)
        for n in range(count)
    ]


def split(questions, limit=None, history=0, train=0, seed=0, kinds=("choice",)):
    return split_dataset(Dataset("d", questions), seed=seed, limit=limit, history=history, train=train, kinds=kinds)


MIXED = made(120, "a", "x") + made(40, "b", "x") + made(80, "c", "y")


@given(st.integers(0, 99))
def test_every_prefix_keeps_the_proportions(seed):
    counts = Counter()
    for size, question in enumerate(split(MIXED, 120, seed=seed).test, 1):
        counts[question.source] += 1
        assert all(abs(counts[name] - size * share / 6) < 2 for name, share in (("a", 3), ("b", 1), ("c", 2)))


def test_a_larger_limit_extends_a_smaller_one_and_leaves_the_history_alone():
    small, large = split(MIXED, 10, history=20), split(MIXED, 60, history=20)
    assert (large.test[:10], large.history) == (small.test, small.history)
    assert split(MIXED, 60).test == large.test == split(MIXED, 60, history=30, train=50).test


def test_the_seed_decides_and_file_order_does_not():
    assert split(MIXED, 30, 8).digest == split(MIXED[::-1], 30, 8).digest != split(MIXED, 30, 8, seed=1).digest


def test_small_categories_are_not_left_to_the_end():
    rare = [made(1, f"rare{n}", f"rare{n}")[0] for n in range(100)]
    assert 10 < sum(question.source == "s" for question in split(made(100) + rare, 40).test) < 30


@given(st.integers(0, 99), st.none() | st.integers(1, 80), st.integers(0, 30), st.integers(0, 80))
def test_parts_never_overlap_across_sources_or_variants(seed, limit, history, train):
    originals = made(20, "a")
    copies = [replace(q, id=f"b{q.id}", text=q.text.upper(), options=("right", "no"), source="b") for q in originals]
    variants = [replace(q, extra={"variant_of": str(n // 3)}) for n, q in enumerate(made(30, "v"))]
    splits = split(originals + copies + variants, limit, history, train, seed)
    for first, second in combinations((splits.test, splits.history, splits.train), 2):
        assert not overlapping(first, second)
    texts = [question.text.lower() for question in splits.test + splits.history + splits.train]
    assert len(texts) == len(set(texts))


def test_a_shared_stem_is_not_an_overlap():
    first, second = (Question(name, "Which is true?", (f"{name} 1", f"{name} 2"), 0) for name in "ab")
    assert not overlapping([first], [second])
    assert overlapping([first], [replace(first, options=first.options[::-1])])


@pytest.mark.parametrize(("size", "history"), [(1, 0), (4, 3), (5, 4), (19, 4), (100, 25), (400, 40)])
def test_history_shrinks_on_small_data(size, history):
    splits = split(made(size), 500, history=40)
    assert (len(splits.history), len(splits.test)) == (history, size - history)
    assert f"only {size - history} of the 500" in splits.notes[0]


def test_free_answers_pass_through_or_are_converted_or_dropped():
    sums = [Question(f"m{n}", f"What is {n} + 40?", (), str(n + 40), "math", source="m") for n in range(3)]
    program = Question("p", "Write it.", (), "", "code", source="p")
    assert {question.kind for question in split([*sums, program], kinds=("math", "code")).test} == {"math", "code"}
    converted = split([*sums, program])
    assert sorted(question.options[question.answer] for question in converted.test) == ["40", "41", "42"]
    assert "p: left out 1 free-answer question" in converted.notes[0]
    assert "3 questions were made automatically and are unreviewed" in converted.notes[1]
    assert len(overlapping([replace(question, answer="respelled") for question in sums], converted.test)) == 3
    with pytest.raises(KairosError, match="kairos data convert"):
        split([program])


def test_shuffling_keeps_the_gold_and_spreads_it():
    shuffled = [shuffle_options(question, 0) for question in made(400)]
    assert {question.options[question.answer] for question in shuffled} == {"right"}
    assert min(Counter(question.answer for question in shuffled).values()) > 70


def orders(option, **extra):
    question = Question("q", "Q?", ("x", "y", option, "z"), 0, extra=extra)
    return {shuffle_options(question, seed).options for seed in range(20)}


@pytest.mark.parametrize(
    "option",
    [
        *("All of the above", "None of these.", "ALL of the above are valid", "Both A & C", "b and c", "Neither"),
        *("both (a) and (b)", "Either A or B", "A, B and C", "None of the options given is correct", "Option B only"),
        *(
            "A和B",
            "A、B都对",
            "Ａ与Ｂ",
            "AB都对",
            "以上都是",
            "以上说法均不正确",
            "AとBの両方",
            "A와 B",
            "А и Б",
            "только A",
        ),
        *(
            "Sowohl A als auch B",
            "a) und b) sind richtig",
            "Les réponses A et B",
            "A y B son correctas",
            "A e B",
            "A + B",
        ),
        *("Todas las anteriores", "Aucune des réponses ci-dessus", "Keine der genannten", "Все вышеперечисленное"),
        *("A and B are both good reasons", "Zarówno A, jak i B", "أ و ب", "A, B ve D", "Cả A và B đều đúng"),
        *("All except A", "Alle außer B", "A–C"),
    ],
)
def test_options_that_refer_to_others_keep_the_order(option):
    assert len(orders(option)) == 1


@pytest.mark.parametrize(
    "option",
    [
        *("None", "Both are tall.", "goes above it", "I only", "both above the line", "vitamins A and C", "维生素A和B"),
        *("Vitamin A und D", "A dog or a cat", "a + b", "10岁以上", "A is taller than his friend B", "D.C."),
    ],
)
def test_look_alikes_are_shuffled(option):
    assert len(orders(option)) > 5


def test_letters_that_the_question_names_are_not_options():
    question = Question("q", "Welche der Punkte A, B und D liegen innen?", ("keiner", "jeder", "A und B", "drei"), 0)
    assert len({shuffle_options(question, seed).options for seed in range(20)}) > 5


@pytest.mark.parametrize(("text", "second"), [("Wo steckt Vitamin B?", "Hefe"), ("Was ist viral?", "Hepatitis B")])
def test_one_such_letter_elsewhere_does_not_free_the_order(text, second):
    question = Question("q", text, ("Masern", second, "A und B", "nichts"), 2)
    assert {shuffle_options(question, seed).options for seed in range(20)} == {question.options}


def test_a_source_with_its_gold_first_is_shuffled_regardless():
    shuffled = orders("None of the above", unordered=True)
    assert {order[-1] for order in shuffled} == {"None of the above"}
    assert {order[0] for order in shuffled} == {"x", "y", "z"}


def test_the_starter_and_the_generators_say_what_they_are():
    starter = split_questions(DataSettings(limit=8), history=4)
    assert set(Counter(question.category for question in starter.test).values()) == {2}
    assert "model-written" in starter.notes[0]
    for data in ("generated:logic,level=2", "generated:family=logic,level=2,split=train"):
        splits = split_questions(DataSettings(data=data, limit=9), history=4, train=5)
        parts = splits.test + splits.history + splits.train
        assert len({question.id for question in parts}) == 18
        assert {(question.source, question.extra["level"]) for question in parts} == {("generated-logic", 2)}
    with pytest.raises(KairosError, match="Write it like"):
        split_questions(DataSettings(data="generated:level=hard"))
