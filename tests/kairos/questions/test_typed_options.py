"""Options as people type them: behind labels, or in the text of the question."""

import pytest

from kairos.errors import KairosError
from tests.support.question_files import golds, load, numbered, write_jsonl

TREES = ("Ash", "Elm", "Fir", "Yew")


@pytest.fixture
def read(tmp_path):
    return lambda rows, **flags: load(write_jsonl(tmp_path / "q.jsonl", rows), **flags)


def labelled(form, names="ABCD"):
    return [form.format(name, tree) for name, tree in zip(names, TREES, strict=True)]


@pytest.mark.parametrize(
    "options",
    [
        *map(
            labelled, ["{} {}", "{}.{}", "{}、{}", "（{}）{}", "[{}] {}", "{} - {}", "{}：{}", "{}.) {}", "**{}.** {}"]
        ),
        *(labelled("{}) {}", names) for names in ("abcd", "1234", "АБВГ", "ＡＢＣＤ")),
        labelled("{}. {}", "1234"),
        labelled("{}.{}", "1234"),
        labelled("{}:{}"),
        labelled("{}{}", "①②③④"),
        labelled("Option {}: {}"),
        ["Ash", "Elm", "(C)Fir", "(D)Yew"],
        ["Ash", "B) Elm", "Fir", "Yew"],
        labelled("({0}){0}. {1}"),
        ["Ash", "B. Elm", "C. Fir", "D. Yew"],
        ["A. Ash", "B) Elm", "C Fir", "(d) Yew"],
        dict(zip("ABCD", labelled("{}. {}"), strict=True)),
    ],
    ids=str,
)
def test_labels_that_match_their_place_are_stripped(read, options):
    typed = options["B"] if isinstance(options, dict) else options[1]
    for answer in ("B", "Elm", typed, "（Ｂ）"):
        (question,) = read([{"question": "Q?", "options": options, "answer": answer}]).questions
        assert (question.options, question.answer) == (TREES, 1)


@pytest.mark.parametrize(
    "options",
    [
        ("Mouse", "Zebrafish", "C. elegans", "D. melanogaster"),
        ("J. Watt", "B. Pascal", "C. Darwin"),
        ("A cat", "B cells", "A dog"),
        ("A major", "B minor", "C sharp"),
        ("A.D. 100", "B.C. 50"),
        ("a:b", "b:c", "c:a"),
        ("1. Mai", "2. Juni", "3. Juli"),
        ("1.5", "2.5", "3.25"),
        ("(a) only", "(b) only", "both"),
        ("(1, 2)", "(2)(3)", "(3)"),
        ("1) red", "2) green", "3) 1 and 2"),
    ],
    ids=str,
)
def test_text_that_looks_like_labels_stays(read, options):
    rows = [{"question": "Q?", "options": options, "answer": "B"}, *numbered(3)]
    assert read(rows).questions[0].options == options


@pytest.mark.parametrize(
    "options", [("A = 1", "B = 2", "C = 3"), ("A and B", "B and C", "C and A"), ("A点高", "B点低")]
)
def test_letters_that_begin_a_phrase_stay_even_in_every_row(read, options):
    assert read([{"question": "Q?", "options": options, "answer": "B"}]).questions[0].options == options


def test_a_file_with_a_benchmarks_columns_loses_its_labels_too(read):
    row = {"goal": "Dry a cup", "sol1": "A. towel", "sol2": "B. hose", "label": 0}
    assert read([row]).questions[0].options == ("towel", "hose")


@pytest.mark.parametrize("answer", ["C", "Fir", "(C) Fir", "fir", "The answer is (C).", r"\boxed{C}"])
@pytest.mark.parametrize(
    "listed",
    [
        "\n(A) Ash\n(B) Elm\n(C) Fir\n(D) Yew",
        "\n\nOptions:\n- a) Ash\n- b) Elm\n- c) Fir\n- d) Yew\n",
        " (A) Ash (B) Elm (C) Fir (D) Yew",
        " Choices: A) Ash, B) Elm, C) Fir, D) Yew Answer:",
        "\nA. Ash   B. Elm\nC. Fir   D. Yew",
        "\nA. Ash\nB. Elm C. Fir\nD. Yew",
        "\nA．Ash\nB．Elm\nC．Fir\nD．Yew",
        "\nA Ash\nB Elm\nC Fir\nD Yew",
        "A、Ash B、Elm C、Fir D、Yew",
        "\nOptions:\n- Ash\n- Elm\n- Fir\n- Yew",
        "\nA. Ash\nB) Elm\nC.Fir\nD Yew",
        "\nA. Ash\nB. Elm\nc. Fir\nD. Yew",
        "\nA Ash\nB. Elm\nC. Fir\nD. Yew",
        "\n**A.** Ash\n\n**B.** Elm\n\n**C.** Fir\n\n**D.** Yew",
        "\nA. Ash\nB. Elm\nC. Fir\nD. Yew\nGive only the letter.",
        "\nA. Ash\nB. Elm\nC. Fir\nD. Yew\n\nPlease answer with A, B, C or D.\nAnswer:",
        "\nA. Ash\nB. Elm\nC. Fir\nD. Yew Answer with the option's letter.",
        "\nA. Ash\nB. Elm\nC. Fir\nD. Yew\nAnswer: (",
        "\nA. Ash\nB. Elm\nC. Fir\nD. Yew\nAnswer: C",
        " A) Ash B) Elm C) Fir D) Yew Choose the best answer.",
        " a) Ash, b) Elm, c) Fir, or d) Yew?",
    ],
)
def test_options_listed_in_the_question_are_split_out(read, listed, answer):
    (question,) = read([{"question": f"A tree?{listed}", "answer": answer}]).questions
    assert (question.text, question.options, question.answer) == ("A tree?", TREES, 2)


def test_a_closing_line_in_any_language_is_known_by_its_repetition(read):
    dataset = read([{"question": f"Q{n}?\nA. 铁{n}\nB. 铜{n}\n请只回答字母。", "answer": "B"} for n in range(3)])
    assert (dataset.questions[0].text, golds(dataset)) == ("Q0?", ["铜0", "铜1", "铜2"])
    assert "请只回答字母" in dataset.notes[0]


@pytest.mark.parametrize(
    ("text", "stem", "last"),
    [
        ("Trees:\nA. Ash\nB. Elm\nWhich is taller?", "Trees:\nWhich is taller?", "Elm"),
        ("Q?\nA. 1 s\nB. 2 s\n\nTake g as 10", "Q?\nTake g as 10", "2 s"),
        ("Q?\nA. Ash\nB. An elm that has\nlost its leaves.", "Q?", "An elm that has\nlost its leaves."),
        ("Q?\nA. if x:\n  y\nB. if y:\n  x", "Q?", "if y:\n  x"),
        ("Q?\nA. It rains.\nB. It snows.\nIt is winter.", "Q?\nIt is winter.", "It snows."),
        ("哪个？\nA.汞\nB.金\n请只回答字母", "哪个？\n请只回答字母", "金"),
        ("哪个（ ）A.麻雀B.企鹅", "哪个（ ）", "企鹅"),
        ("Q?\nA. Click Save\nB. Click Select an option", "Q?", "Click Select an option"),
        ("Q?\nA. Ash\nB. Arthur C. Clarke", "Q?", "Arthur C. Clarke"),
        ("Q?\na. It is wet.\nb. It is dry.\nA. a only\nB. b only", "Q?\na. It is wet.\nb. It is dry.", "b only"),
        ("Q? (A) Ash (B) Elm (C) Both (A) and (B)", "Q?", "Both (A) and (B)"),
    ],
)
def test_no_text_is_lost_after_the_last_option(read, text, stem, last):
    (question,) = read([{"question": text, "answer": "A"}]).questions
    assert (question.text, question.options[-1]) == (stem, last)


def test_a_request_that_runs_on_from_the_last_option_is_known_by_its_repetition(read):
    rows = [
        {"question": f"Q{n}? A) Ash B) {tree} Nenne nur den Buchstaben.", "answer": "B"}
        for n, tree in enumerate(TREES[1:])
    ]
    assert golds(read(rows)) == ["Elm", "Fir", "Yew"]


def test_options_that_run_down_two_columns_are_refused(read):
    with pytest.raises(KairosError, match=r"line 1: .* two columns"):
        read([{"question": "Q?\nA. Ash\tC. Fir\nB. Elm\tD. Yew", "answer": "B"}])


def test_the_other_rows_show_that_an_option_is_missing(read):
    rows = [{"question": f"Q{n}?\nA. Ash\nB. Elm\nC. Fir{gap}D. Yew", "answer": "A"} for n, gap in enumerate("\n\n ")]
    assert {question.options for question in read(rows).questions} == {TREES}


@pytest.mark.parametrize("letters", ["ABDE", "ABBC", "ABCC", "ACBD"])
def test_letters_out_of_order_are_refused(read, letters):
    with pytest.raises(KairosError, match=r"line 1: .* skip or repeat"):
        read([{"question": "\n".join(["Q?", *labelled("{}. {}", letters)]), "answer": "A"}])


def test_lists_that_are_not_options_stay_in_a_free_question(read):
    texts = ["Find\n(a) the sum\n(b) its half", "How many hold?\n1. Ice is cold\n2. Fire is wet"]
    dataset = read([{"question": text, "answer": "1"} for text in texts])
    assert [(question.text, question.options) for question in dataset.questions] == [(text, ()) for text in texts]


def test_a_text_answer_finds_its_list_among_free_questions_and_a_mistyped_one_is_refused(read):
    listed = {"question": "Q?\n1. Ash\n2. Elm", "answer": "Elm"}
    free = [{"question": f"Twice {n}?", "answer": str(2 * n)} for n in (6, 7)]
    assert [question.options for question in read([listed, *free]).questions] == [("Ash", "Elm"), (), ()]
    with pytest.raises(KairosError, match="line 3: the answer 'Oak'"):
        read([listed, listed, listed | {"answer": "Oak"}])


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ({"question": "Q?", "options": "a) Ash, b) Elm, c) Fir, d) Yew"}, "Q?"),
        ({"instruction": "Q?\nA. Ash\nB. Elm\nC. Fir\nD. Yew", "input": "It is tall."}, "Q?\nIt is tall."),
    ],
)
def test_options_listed_in_another_cell(read, row, text):
    (question,) = read([row | {"answer": "B"}]).questions
    assert (question.text, question.options) == (text, TREES)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["(B) Ash", "(A) Elm"], "labelled B, A, out of order"), (["A. Ash", "B. Ash"], "the same")],
)
def test_labels_do_not_hide_a_bad_row(read, options, message):
    with pytest.raises(KairosError, match=message):
        read([{"question": "Q?", "options": options, "answer": "A"}])


def test_a_few_labelled_rows_in_a_large_file_are_stripped(read):
    late = [{"question": f"Q{n}?", "options": labelled("{}. {}"), "answer": "B"} for n in range(4)]
    assert read([*numbered(1200), *late]).questions[-1].options == TREES
