import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kairos.answers.free import canonical, extract_free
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


@pytest.mark.parametrize("kind", ["short", "math"])
@pytest.mark.parametrize(
    ("alike", "unlike"),
    [
        (
            ["18", "$18", "18.00", "$18.00", r"\$18", "US$18", "18 USD", "USD 18", "18 dollars"],
            ["$180", "-$18", "$18k"],
        ),
        (["18", "€18", "18 €", "18,00 €", "EUR 18", "18 Euro"], ["1,8 €", "18 million", "18 Millionen", "€18 or €19"]),
        (["1800", "¥1,800", "1800円", "1,800元", "1 800"], ["1.800", "¥180"]),
        (["120000", "₹1,20,000", "Rs. 120,000", "1,20,000"], ["1.2", "12,00,000"]),
        (["-5", "-$5", "$-5", "−$5.00"], ["$5"]),
        (["1200.5", "1,200.50", "1.200,50", "1 200,5", "1\u202f200,50", "CHF 1'200.50", "1200,5"], ["1.2005", "1200"]),
        (["1200000", "1,200,000", "1.200.000", "1 200 000", "R$ 1.200.000,00"], ["1200", "1,200.000"]),
        (["1.5", "1,5", "1,50", "1{,}5", "£1.50"], ["15", "5", "1", "5,1"]),
        (["0.125", "0,125"], ["125"]),
        (["1234.567", "1234,567"], ["1234567"]),
        (["1125", "1,125"], ["1.125"]),
        (["50", "50%", "50 %", "50,0 %"], ["5", "500%"]),
        (["12", "12 cm", "12.0 cm"], ["120 cm"]),
    ],
)
def test_numbers_are_equal_however_they_are_written(kind, alike, unlike):
    def right(gold, answer):
        return grade(asking(kind, gold), extract_free(f"Final answer: {answer}", kind))

    assert [(gold, answer) for gold in alike for answer in alike if not right(gold, answer)] == []
    assert [(one, other) for one in alike for other in unlike if right(one, other) or right(other, one)] == []
    assert len({canonical(answer, kind) for answer in alike}) == 1


@pytest.mark.parametrize(
    ("kind", "gold", "answer", "right"),
    [
        *((kind, "$18", answer, False) for kind in ("short", "math") for answer in ("€18", "18 cents", "18 euros")),
        ("math", "€18", "$18$", True),
        ("math", "1,2", "2, 1", True),
        ("math", "1, 2", "1,2", True),
        ("math", "1, 2", "1.2", False),
        ("math", "1,5", r"\sqrt{2.25}", True),
        ("math", "1/3", "0,3333", True),
        ("short", "1,2", "1, 2", True),
        ("short", "12 cm", "12 m", False),
        ("short", "12 cm", "12 inches", False),
        ("short", "$2.50", "2.5 per cup", True),
        ("short", "007", "7", False),
        ("short", "12 Angry Men", "12", False),
        ("short", "1.2.3", "123", False),
    ],
)
def test_what_only_looks_like_the_same_number(kind, gold, answer, right):
    assert grade(asking(kind, gold), answer) == right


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
