"""Other tools' layouts, and files that are misread unless the whole of them is considered."""

import json
import random

import pytest

from kairos.answers.grading import grade
from kairos.errors import KairosError
from kairos.questions.loading import split_questions
from kairos.questions.settings import DataSettings
from kairos.questions.shuffling import shuffle_options
from tests.support.question_files import golds, load, numbered, write_csv, write_jsonl

COLOURS = ["red", "green", "blue"]
STORIES = [f"{name} painted the old fence behind the house green." for name in ("Ann", "Bo", "Cy")]
USER, SYSTEM = {"role": "user", "content": "Q?"}, {"role": "system", "content": "Be brief."}


@pytest.fixture
def read(tmp_path):
    return lambda rows, **flags: load(write_jsonl(tmp_path / "q.jsonl", rows), **flags)


@pytest.fixture
def typed(tmp_path):
    def read(text, name="q.csv", **flags):
        (tmp_path / name).write_text(text)
        return load(tmp_path / name, **flags)

    return read


def told(column, *, first=True, question="Colour {}?"):
    rows = [{"question": question.format(n), "options": COLOURS, "answer": "B"} for n in range(3)]
    return [{column: story} | row if first else row | {column: story} for row, story in zip(rows, STORIES, strict=True)]


@pytest.mark.parametrize("column", ["Body", "flores_passage", "story", "premise", "instruction"])
def test_text_under_a_usual_name_goes_before_the_question(read, column):
    assert read(told(column)).questions[1].text == f"{STORIES[1]}\n\nColour 1?"


@pytest.mark.parametrize(
    "rows",
    [
        told("Lesetext"),
        told("source_text"),
        told("case_description"),
        told("blurb", first=False, question="Which colour?"),
        told("blurb", first=False, question="In the story, what is colour {}?"),
        told("contexts", first=False),
        told("background", first=False),
        told("hypothesis", first=False),
        told("reading", first=False),
        [row | {"image": f"shapes/{n}.png"} for n, row in enumerate(numbered(3))],
        [dict(sorted(row.items())) for row in told("details")],
        [{"Lesetext": STORIES[0]} | row for row in numbered(3)],
    ],
    ids=range(12),
)
def test_text_that_may_be_needed_is_never_dropped(read, rows):
    (column,) = rows[0].keys() - {"question", "options", "answer"}
    with pytest.raises(KairosError, match=f"'{column}'.*--columns passage={column}.*--columns ignore={column}"):
        read(rows)
    assert read(rows, columns=f"passage={column}").questions[0].text.startswith(rows[0][column])
    assert read(rows, columns=f"ignore={column}").questions[0].text == rows[0]["question"]


@pytest.mark.parametrize(
    ("column", "cell"),
    [("code", "print(1 + 1)"), ("dialogue", [{"text": STORIES[0]}]), ("meta.context", {"context": STORIES[0]})],
)
def test_material_that_is_not_plain_prose_is_noticed(read, column, cell):
    with pytest.raises(KairosError, match=f"the column '{column}'"):
        read(numbered(1, **{column.partition(".")[0]: cell}))


def test_a_short_column_is_needed_if_only_it_tells_questions_apart(read):
    rows = [{"word": word, "question": "Give the plural.", "answer": f"{word}s"} for word in ("cat", "dog", "hen")]
    with pytest.raises(KairosError, match="the column 'word'"):
        read(rows)


@pytest.mark.parametrize(
    "rows", [told("explanation"), told("Begründung"), told("fun_fact", first=False), numbered(3, instruction="Pick.")]
)
def test_text_about_the_answer_and_boilerplate_are_left_out(read, rows):
    assert read(rows).questions[0].text == rows[0]["question"]


def test_a_passage_beside_a_nested_question_is_noticed(read):
    rows = [{"doc": row} for row in told("context")]
    columns = "question=doc.question,options=doc.options,answer=doc.answer"
    with pytest.raises(KairosError, match=r"passage=doc\.context"):
        read(rows, columns=columns)
    assert read(rows, columns=f"{columns},passage=doc.context").questions[0].text.startswith(STORIES[0])


def test_a_passage_beside_the_list_of_questions(typed):
    document = json.dumps({"title": "Fences", "passage": STORIES[0], "questions": numbered(2)})
    assert typed(document, "q.json").questions[1].text == f"{STORIES[0]}\n\nQuestion 1?"


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        ({"input": [SYSTEM, USER], "choices": COLOURS, "ideal": "B"}, None),
        ({"messages": [USER, {"role": "assistant", "content": "B"}], "choices": COLOURS, "answer": "B"}, None),
        ({"prompt": [USER | {"content": [{"type": "text", "text": "Q?"}]}], "choices": COLOURS, "gold": "B"}, None),
        ({"conversations": [{"from": "human", "value": "Q?"}], "choices": COLOURS, "answer": "B"}, None),
        ({"prompt": str([USER]), "choices": COLOURS, "answer": "B"}, None),
        ({"instruction": "Q?\nA. red\nB. green\nC. blue", "input": "", "output": "B"}, None),
        ({"question": None, "prompt": "Q?", "options": None, "choices": COLOURS, "answer": "", "label": "B"}, None),
        ({"input": "Q?", "target": "green", "target_scores": {"red": 0, "green": 1.0, "blue": 0.5}}, None),
        ({"inputs": "Q?", "multiple_choice_targets": COLOURS, "multiple_choice_scores": [0, 1, 0]}, None),
        ({"question": "Q?", "answers": [{"text": c, "isCorrect": c == "green"} for c in COLOURS]}, None),
        ({"question": "Q?", "options": {c: c == "green" for c in COLOURS}}, None),
        ({"input": "Q?", "grades": {"red": 0, "green": 1, "blue": 0}}, "options=grades"),
        (
            {"doc": {"q": "Q?", "c": COLOURS}, "meta": {"gold": "B"}, "n": 1},
            "question=doc.q,options=doc.c,answer=meta.gold",
        ),
        ({"turns": ["Q?", "B"], "c": [{"t": c} for c in COLOURS]}, "question=turns[0],options=c.t,answer=turns.-1"),
    ],
    ids=range(14),
)
@pytest.mark.parametrize("as_csv", [False, True])
def test_other_tools_layouts(tmp_path, read, row, columns, as_csv):
    path = write_csv(tmp_path / "q.csv", [row, row.values()]) if as_csv else write_jsonl(tmp_path / "q.jsonl", [row])
    (question,) = load(path, columns=columns).questions
    assert (question.text, list(question.options), question.answer) == ("Q?", COLOURS, 1)


def test_instructions_and_system_messages_that_say_something_are_kept(read):
    rows = [
        {"instruction": "Twice 6?", "input": "", "output": "12"},
        {"instruction": "Add.", "input": "2, 9", "output": "11"},
    ]
    assert [question.text for question in read(rows).questions] == ["Twice 6?", "Add.\n\n2, 9"]
    chats = [{"input": [SYSTEM | {"content": story}, USER], "ideal": "green"} for story in STORIES]
    assert read(chats).questions[2].text == f"{STORIES[2]}\n\nQ?"


@pytest.mark.parametrize("lead", ["Translate to French.", "You are a tutor. Ann is 3, and Bo is 5."])
def test_an_instruction_for_all_rows_is_kept_if_the_questions_need_it(read, lead):
    rows = [{"instruction": lead, "input": f"How old is {name}?", "output": name} for name in ("Ann", "Bo")]
    assert read(rows).questions[1].text == f"{lead}\n\nHow old is Bo?"


def test_a_short_input_beside_the_question_is_noticed(read):
    with pytest.raises(KairosError, match="the column 'input'"):
        read([{"question": f"Add {n} to these.", "input": f"{n} 4", "answer": "x"} for n in range(3)])


@pytest.mark.parametrize(("column", "cell"), [("code", "BIO-101-0{}"), ("book", "A first course in biology, part {}")])
def test_a_questions_code_and_its_book_are_no_passage(read, column, cell):
    rows = [{column: cell.format(n)} | row for n, row in enumerate(numbered(3))]
    assert read(rows).questions[0].text == "Question 0?"


def test_answers_under_two_names_in_joined_files(read):
    first, second = numbered(2)
    assert golds(read([first, second | {"answer": None, "label": "B"}])) == ["right 0", "no"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"input": [USER, {"role": "assistant", "content": "x"}, USER], "answer": "y"}, "2 user messages"),
        ({"input": [USER | {"content": [{"type": "image", "image": "a.png"}]}], "answer": "y"}, "more than text"),
        ({"input": "Q?", "target_scores": {"red": 1, "green": 1, "blue": 0}}, "marks 2 options as right"),
        ({"question": "Q?", "options": {"A": 1, "B": 0}}, "no answer column"),
        ({"question": "Q?", "answer": "y", "extra": json.loads('{"a":' * 300 + "1" + "}" * 300)}, "nested deeper"),
        ({"question": "Q?", "answer": "y", "extra": '{"a":' + "[" * 300 + "]" * 300 + "}"}, "nested deeper"),
    ],
    ids=range(6),
)
def test_rows_that_hold_no_single_question_are_refused(read, row, message):
    with pytest.raises(KairosError, match=message):
        read([row])


@pytest.mark.parametrize(
    "latex",
    [
        r"\frac{1}{2}",
        r"2 \times 3",
        r"\beta",
        r"\theta",
        r"5 \text{ m}",
        r"\rho",
        r"a \neq b",
        r"$\nu$",
        r"$x \to 0$",
        r"\sqrt{2}",
        r"\tan(x)",
        r"\boxed{1}",
        r"\underline{x}",
        r"$2 \ne 3$",
        r"$\tfrac12$",
        r"$\tilde x$",
        r"$\tan \\alpha$",
    ],
)
@pytest.mark.parametrize(
    "line", ['"question": "Q %s?", "answer": "1"', '"question": "Q?", "options": ["%s", "y"], "answer": "B"']
)
def test_latex_with_single_backslashes_is_refused(typed, latex, line):
    with pytest.raises(KairosError, match=r"line 1.*double the backslashes"):
        typed("{" + line % latex + "}", "q.jsonl")
    assert typed("{" + line % latex.replace("\\", "\\\\") + "}", "q.jsonl").questions


def test_lost_latex_in_a_benchmarks_columns_and_in_a_cells_list(typed):
    with pytest.raises(KairosError, match="double the backslashes"):
        typed(r'{"problem": "Half?", "solution": "", "answer": "\frac{1}{2}", "level": 1}', "q.jsonl")
    with pytest.raises(KairosError, match="double the backslashes"):
        typed("question;options;answer\nQ?;['\\alpha', 'x'];B")


@pytest.mark.parametrize(
    "text",
    [
        "Given\nu = 5\ne = 2",
        "Pay $5 or\nu lose $6?",
        "from\tto\n1\t2",
        "echo $a\n\techo $b",
        "def f():\n\ttext = 1",
        "One\r\nhour",
    ],
)
def test_tabs_and_line_breaks_are_not_lost_latex(read, text):
    assert read([{"question": text, "answer": "7"}]).questions[0].text == text.replace("\r", "")


def answered(answers, separator):
    return f"question{separator}answer\n" + "".join(f'Q{n}?{separator}"{a}"\n' for n, a in enumerate(answers))


@pytest.mark.parametrize(
    ("separator", "answers", "values"),
    [
        (";", ["1,5", "1,125", "-2", "1.200", "1 200,5"], ["1.5", "1.125", "-2", "1200", "1200.5"]),
        ("\t", ["0,25", "2,5 Liter"], ["0.25", "2.5"]),
        (",", ["2,50 €", "12,5 %", "1.234,56"], ["2.5", "12.5", "1234.56"]),
        (",", ["$18", "$1,200.50", "£3", "50%", "12 cm", "-$4", "USD 7"], ["18", "1200.5", "3", "50", "12", "-4", "7"]),
        (";", ["1.5", "1,200"], ["1.5", "1200"]),
        (",", ["1.5e+00", "−4", "１２", ".5", "1'200", "+3", "Rs 5"], ["1.5", "-4", "12", "0.5", "1200", "3", "5"]),
    ],
)
def test_free_answers_are_graded_as_numbers(typed, separator, answers, values):
    questions = typed(answered(answers, separator)).questions
    assert [grade(question, value) for question, value in zip(questions, values, strict=True)] == [True] * len(values)
    assert not any(grade(question, "99") for question in questions)


@pytest.mark.parametrize(
    ("separator", "answers"),
    [(",", ["4", "2,3"]), (";", ["4", "1,125"]), (";", ["4", "1.200"]), (";", ["1.5", "2,5"]), (",", ["4", "1,5e+03"])],
)
def test_a_comma_that_the_file_does_not_settle_is_refused(typed, separator, answers):
    with pytest.raises(KairosError, match=r"row 3: the comma or point .* is ambiguous"):
        typed(answered(answers, separator))


def test_answers_that_are_not_amounts_stay_as_typed(typed):
    answers = ["2,3", r"\frac{1}{2}", "1,2,3", "1.2.3", "3E8", "12 Angry Men", "007"]
    assert golds(typed(answered(answers, ","))) == answers


def test_spreadsheet_errors_and_totals_are_not_questions(typed):
    with pytest.raises(KairosError, match="row 5: its answer '#DIV/0!'"):
        typed(answered([4, 5, 6, "#DIV/0!"], ","))
    with pytest.raises(KairosError, match=r"row 5: .* may be a negative number"):
        typed(answered([4, 5, 6, "(7)"], ","))
    assert golds(typed(answered([4, 5], ",") + "Total,9\n")) == ["4", "5"]


@pytest.mark.parametrize(
    "row",
    [
        "With 3 pens, how many are there?,3",
        "What is 4 times 500?,2,000",
        "What is half of 5?,2,5",
        "Price of two?,$1,200",
        "What is 1,500 less one?,1499",
        "Capital of the USA?,Washington, DC",
        "Name a gas, any gas,Neon",
        "With 3 pens,how many are there?,3",
    ],
)
def test_an_unquoted_comma_that_shifts_the_answer_is_refused(typed, row):
    text = f"question,answer,category\nTwice 2?,4,sums\n{row}\nTwice 6?,12,sums\n"
    with pytest.raises(KairosError, match=r"row 3: .*outside quotes"):
        typed(text)
    assert golds(typed(text, skip_bad_rows=True)) == ["4", "12"]


@pytest.mark.parametrize(
    "text",
    [
        "question,answer\nTwice 2?,4\nWith 3 pens, how many?,\n",
        "question;answer;notes\nTwice 2?;4;\nIt is 3; what is next?;4\n",
        "question,A,B,C,answer\nQ?,x,y,z,A\nIf wet, is it cold?,yes,no,A\n",
        "question,answer,notes\nTwice 2?,4\nTwice 600?,1,200\n",
        "question,answer,notes\nTwice 2?,4\nName the capital of Texas, USA,Austin\n",
        "question,answer,explanation\nTwice 2?,4,Two and two make four\nCapital of the USA?,Washington, D.C.\n",
        "question,answer,category\nTwice 2?,4,101\nTwice 1500?,3,000\n",
        "answer,question,category\n4,Twice 2?,sums\n3,With 3 pens, how many?\n",
        "id,question,answer,points\n1,Twice 2?,4,1\n2,Twice 600?,1,200\n3,Twice 3?,6,2\n4,Twice 4?,8\n",
    ],
)
def test_shifts_under_other_headers(typed, text):
    with pytest.raises(KairosError, match=r"row 3: .*outside quotes"):
        typed(text)


@pytest.mark.parametrize(
    "text",
    [
        "question,answer,points\nTwice 2?,4,100\nTwice 6?,12,200\n",
        "question, answer, topic\nTwice 2?, 4, sums\nDouble six, 12, words\n",
        "question,answer,topic\nTwice 2?,4,sums\nTwice 6?,12, sums\n",
        "question,answer,topic\nTwice 2?,4,sums\nDouble six, 12,words\n",
        'question,answer,topic\nTwice 2?,4,sums\nTwice 6?,"12",101\n',
    ],
)
def test_stray_spaces_and_numeric_columns_are_no_shift(typed, text):
    assert golds(typed(text)) == ["4", "12"]


def test_a_table_that_a_program_wrote_is_never_taken_for_shifted(tmp_path):
    rng = random.Random(0)
    pools = {"topic": ["sums", "art", "daily life", ""], "year": ["1999", "2024", "850"], "private": ["true", "false"]}
    pools |= {"points": ["1", "5", "100"], "notes": ["", "Checked twice", "2nd edition"], "level": ["easy", "hard"]}
    for _ in range(300):
        names, count, options = rng.sample(sorted(pools), rng.randint(0, 3)), rng.randint(1, 9), rng.random() < 0.5
        rows = [["question", *(["A", "B"] if options else []), "answer", *names]]
        for number in range(count):
            cells = (
                [*rng.sample(["1.5", "200", "2021-03-04", "Oslo", "7"], 2), "B"]
                if options
                else [rng.choice(["12", "Oslo"])]
            )
            rows.append(
                [f"Item {number}{rng.choice(['?', '', ', then?'])}", *cells, *(rng.choice(pools[n]) for n in names)]
            )
        assert len(load(write_csv(tmp_path / "q.csv", rows)).questions) == count


@pytest.mark.parametrize("more", [{}, {"goal": "Dry a cup", "sol1": "towel", "sol2": "hose", "label": 0}])
def test_anything_not_clearly_false_is_private(read, more):
    private, public = ["Y", "x", 1.0, "✓", "ja", "NDA", "?", 2, True], [False, "FALSE", "No", "n", 0, "0.0", "", None]
    rows = [row | more | {"private": mark} for row, mark in zip(numbered(17), private + public, strict=True)]
    assert [question.private for question in read(rows).questions] == [True] * 9 + [False] * 8


@pytest.mark.parametrize("mark", [{"Confidential": "Y"}, {"metadata": {"private": True}}, {"extra": '{"private": 1}'}])
def test_a_private_mark_in_another_place(read, mark):
    first, second = numbered(2)
    assert [question.private for question in read([first | mark, second]).questions] == [True, False]


@pytest.mark.parametrize(
    ("column", "marks"), [("Public", ["no", "", 0, "Yes", 1]), ("visibility", ["private", "team", "?", "Public", ""])]
)
def test_a_mark_that_says_who_may_see_a_question(read, column, marks):
    rows = [row | {column: mark} for row, mark in zip(numbered(5), marks, strict=True)]
    assert [question.private for question in read(rows).questions] == [True] * 3 + [False] * 2


def test_a_private_mark_beside_the_list_holds_for_its_questions(typed):
    assert typed(json.dumps({"private": True, "questions": numbered(1)}), "q.json").questions[0].private


def test_a_run_keeps_a_question_private_if_its_later_copy_is(tmp_path):
    path = write_jsonl(tmp_path / "q.jsonl", [*numbered(2), *numbered(1, private="yes")])
    asked = split_questions(DataSettings(data=str(path)), history=0).test
    assert {each.text: each.private for each in asked} == {"Question 0?": True, "Question 1?": False}


def test_the_shared_files_with_expected_readings(shared):
    expected = list(shared.glob("cases/files/*.expected.json"))
    assert expected
    for path in expected:
        questions = load(path.with_name(path.name.removesuffix(".expected.json"))).questions
        found = [{"question": each.text, "options": list(each.options), "answer": each.answer} for each in questions]
        assert found == json.loads(path.read_text()), path.name


def test_the_other_shared_files(shared):
    folder = shared / "cases/files"
    assert golds(load(folder / "decimal_comma_free.csv")) == ["1.5", "0.25", "1.125"]
    assert golds(load(folder / "excel_superscript.xlsx")) == ["6.02E+23", "10³"]
    assert list(map(grade, load(folder / "money.csv").questions, ["18", "50", "12", "$18.00"])) == [True] * 4
    assert all(question.private for question in load(folder / "private_x.csv").questions)
    for question in load(folder / "order_dependent_foreign.csv").questions:
        assert {shuffle_options(question, seed).options for seed in range(9)} == {question.options}
    for name, message in [("latex_json.jsonl", "double the backslashes"), ("shift_free.csv", r"(?s)row 3.*row 4")]:
        with pytest.raises(KairosError, match=message):
            load(folder / name)


def test_no_mixture_of_layouts_ends_in_a_traceback(tmp_path):
    rng = random.Random(1)
    names = ["question", "input", "instruction", "body", "passage", "options", "target_scores", "answer", "label"]
    names += ["A", "B", "extra", "private", "kind", "doc"]
    cells = [
        None,
        "",
        "Q?",
        "B",
        "1,5",
        "$3",
        2,
        0.5,
        True,
        [],
        {},
        COLOURS,
        [USER],
        [SYSTEM, USER],
        [{"role": "user"}],
    ]
    cells += [{"red": 1, "blue": 0}, [{"text": "x", "correct": True}, 3], {"context": [1]}, [[None]], "[1", "\ud800"]
    cells += [
        "Q?\nA. x\nB.\n\nC",
        "(A) (B)",
        ["(B) x", "(A) y"],
        STORIES[0],
        {"stem": 1, "choices": 2},
        "{1: {2}}",
        "{",
    ]
    for number in range(400):
        columns = [rng.choice(names[:3]), rng.choice(names[6:9]), *rng.sample(names, rng.randint(0, 3))]
        rows = [{name: rng.choice(cells) for name in columns} for _ in range(rng.randint(1, 3))]
        path = write_jsonl(tmp_path / "q.jsonl", rows)
        if number % 2:
            path = write_csv(tmp_path / "q.csv", [rows[0], *([ascii(v).strip("'") for v in r.values()] for r in rows)])
        flag = rng.choice([None, None, "question=doc.0.content", "answer=target_scores", "passage=doc.context"])
        try:
            questions = load(path, columns=flag, skip_bad_rows=True).questions
        except KairosError:
            continue
        assert all(question.text for question in questions)
