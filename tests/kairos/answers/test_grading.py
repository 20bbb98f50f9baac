import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kairos.answers.free import extract_free
from kairos.answers.grading import grade
from kairos.errors import KairosError
from kairos.questions.loading import load_questions
from kairos.questions.settings import DataSettings
from kairos.records.questions import Question


def asking(kind, gold, **fields):
    return Question("q", "?", (), gold, kind, **fields)


@pytest.mark.parametrize(
    ("kind", "gold", "right", "wrong"),
    [
        ("math", "1,200", ["1200", "$1,200.00", "1200 eggs", "x = 1200"], ["-1200", "1201", "1200.01", "120", ""]),
        ("math", "12", ["12", "24/2", "$12/hour"], ["12 or 13", "12 million", "1 2", "1,2", r"12\pi", "12 pi", "12x"]),
        ("math", "100000", ["10^5"], ["100001"]),
        ("math", ".0000672", ["0.0000672"], ["0.0000673"]),
        ("math", r"\frac{1}{3}", ["1/3", r"\frac26", "0.3333"], ["0.33", "0.3334", "-1/3", "3", "1/0"]),
        ("math", r"2\sqrt{3}", [r"\sqrt{12}", "2*sqrt(3)", "2√3"], [r"3\sqrt{2}", "2", "3"]),
        ("math", "x^2 - 1", ["(x-1)(x+1)"], ["x^2 + 1"]),
        ("math", r"90^\circ", ["90", "90°", "90 degrees"], ["45"]),
        ("math", r"10,\!080", ["10080"], ["10"]),
        ("math", r"137 \frac{1}{2}", ["137.5"], ["137"]),
        ("math", "(1, 2)", [r"\left( 1,2 \right)"], ["(2, 1)"]),
        ("math", "1,-2", ["-2, 1"], ["1"]),
        ("math", "52_8", ["52_{8}", "52"], ["52_9", "53_8"]),
        ("math", r"\text{east}", ["East"], ["seat", "west"]),
        ("math", r"\text{(C)}", ["C", "(C)"], ["(B)"]),
        ("reading", "the north gate", ["North gate.", "by the old north gate"], ["south wall", "the", "gates"]),
        ("reading", "1887", ["in 1887"], ["1888", "it was built in 1887 or so"]),
        ("reading", "A", ["a"], ["the"]),
        ("short", "-37", ["−37", "-37.", "-37.0"], ["37", "-3.7"]),
        ("short", "8", ["eight", "8 pears"], ["18", "-8", "8 million", "8 or so"]),
        ("short", "(A)", ["A", "(a)", "(A) a pear"], ["(B)", "", "(A) or (B)"]),
        ("short", "(A)", ["A) a pear", "A. Pear", "Option A"], ["A pear", "A) or B)", "(A) or B", "Option B"]),
        ("short", "yes", ["Yes, it is."], ["Yes, or no", "Yes and no", "No, yes"]),
        ("short", ") ] >", [")]>"], [") ]", "] ) >", "( [ <"]),
        ("short", "a pear the quince", ["A, pear, the, quince."], ["pear quince", "pear a the quince"]),
    ],
)
def test_right_answers_and_near_misses(kind, gold, right, wrong):
    assert [answer for answer in [gold, *right, *wrong] if grade(asking(kind, gold), answer)] == [gold, *right]


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        ("{'a': 1, 'b': [2.0]}", ['{"b":[2],"a":1}'], ["{'a': 1}"]),
        ("'Ab '", ['"Ab "'], ["'ab '", "'Ab'"]),
        ("'word'", ["word"], ["Word"]),
        ("'12'", [], ["12"]),
        ("True", ["true"], ["1", "'True'"]),
        ("[1, 2]", ["[1,2]"], ["(1, 2)", "[2, 1]", "list(range(1, 3))", "[" * 5000]),
    ],
)
def test_literals_are_compared_by_value(gold, right, wrong):
    question = asking("short", gold, extra={"answer_type": "literal"})
    assert [answer for answer in [gold, *right, *wrong] if grade(question, answer)] == [gold, *right]


def test_choices_aliases_and_missing_answers():
    choice = Question("q", "?", ("x", "y"), 0)
    assert [grade(choice, answer) for answer in (0, 1, None)] == [True, False, False]
    assert grade(asking("reading", "United States", aliases=("USA",)), "the USA")
    assert not grade(asking("math", "0"), None)


def test_only_musique_accepts_a_sentence_around_the_answer():
    sentence = "The bridge was finished in 1887 by the city"
    assert grade(asking("reading", "1887", source="musique"), sentence)
    assert not grade(asking("reading", "1887", source="musique"), sentence + " and more" * 10)
    assert not grade(asking("reading", "1887", source="squad"), sentence)


def test_symbolic_grading_works_outside_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(grade, asking("math", r"5\sqrt{2}"), r"\sqrt{50}").result()


def test_programs_run_only_by_flag():
    question = asking("code", "", extra={"tests": [{"input": "", "output": "1"}]})
    with pytest.raises(KairosError, match="--run-code"):
        grade(question, "print(1)")
    assert grade(question, "print(1)", run_code="unconfined")
    assert not grade(question, "print(2)", run_code="unconfined")


def test_plain_numbers_need_no_sympy():
    code = "import sys, kairos.answers.maths as m; m.same_math('1,200', '$7'); assert 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def near_misses(question):
    gold = question.answer
    if re.fullmatch(r"-?[\d,]+", gold):
        number = int(gold.replace(",", ""))
        return [str(number + 1), *([str(-number)] if number and question.kind != "reading" else [])]
    if question.kind == "reading":
        return [" ".join(word + "x" for word in gold.split())]
    return [gold[:-1], f"{gold} {gold[-1]}"]


@pytest.mark.parametrize(
    "path", ["gsm8k/test.jsonl", "squad/xquad.en.json", "bbh", "musique/musique_ans_train.jsonl", "cruxeval"]
)
def test_public_golds_are_right_and_near_misses_wrong(shared, path):
    questions = [q for q in load_questions(DataSettings(data=str(shared / "data" / path))).questions if not q.options]
    assert len(questions) >= 80
    for question in questions:
        assert grade(question, question.answer), question.id
        assert grade(question, extract_free(f"Final answer: {question.answer}", question.kind)), question.id
        assert not any(grade(question, miss) for miss in near_misses(question)), question.id
