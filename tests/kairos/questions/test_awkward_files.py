"""Files that look as if they could be read one way, and mean another."""

import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from kairos.answers.grading import grade
from kairos.errors import KairosError
from tests.support.question_files import golds, load, numbered, write_csv, write_jsonl

COLOURS = ("red", "green", "blue")
HEADER = ["question", "A", "B", "C", "answer"]


@pytest.fixture
def read(tmp_path):
    return lambda rows, **flags: load(write_jsonl(tmp_path / "q.jsonl", rows), **flags)


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        (
            "{'text': array(['red', 'array([1])',\n       \"it's\"], dtype=object), "
            "'label': array(['A', 'B', 'C'], dtype='<U1')}",
            ("red", "array([1])", "it's"),
        ),
        ("[{'text': 'red', 'label': 'A'}\n {'text': '} {', 'label': 'B'}]", ("red", "} {")),
        ("[ 10  -2 -30]", ("10", "-2", "-30")),
        ("[0.5  1.25]", ("0.5", "1.25")),
        ("['red' 'green' None]", ("red", "green")),
    ],
)
def test_options_as_pandas_prints_arrays_into_a_csv(tmp_path, cell, options):
    path = write_csv(tmp_path / "q.csv", [["question", "choices", "answer"], ["Q?", cell, "B"]])
    assert load(path).questions[0].options == options


@pytest.mark.parametrize("cell", ["{'A': red,\n 'B': green}", "[('red',), ('green',)]", "[1 500, 2 750]"])
def test_a_structure_is_never_cut_up_into_options(read, cell):
    with pytest.raises(KairosError, match="line 1"):
        read([{"question": "Q?", "options": cell, "answer": "B"}])


def test_an_answer_equal_in_value_to_an_option_is_not_taken_for_an_index(read):
    rows = [{"question": f"Q{n}?", "options": [3.0, 1.0, 2.0], "answer": n} for n in (1, 2, 3)]
    with pytest.raises(KairosError, match="ambiguous"):
        read(rows)
    assert golds(read(rows, answer_format="text")) == ["1.0", "2.0", "3.0"]


def test_initials_are_not_taken_for_labels(read):
    species = ("A. thaliana", "B. subtilis", "C. elegans")
    dataset = read([*numbered(2), {"question": "Which is a worm?", "options": species, "answer": "C"}])
    assert dataset.questions[2].options == species
    assert read([{"question": "Q?", "options": ["A. red", "B. green"], "answer": "B"}]).questions[0].options[0] == "red"


@pytest.mark.parametrize("more", [{}, {"options": COLOURS}])
def test_options_listed_in_the_question_leave_it_so_that_shuffling_cannot_contradict_it(read, more):
    (question,) = read([{"question": "Q?\nA. red\nB. green\nC. blue\nAnswer:", "answer": "B"} | more]).questions
    assert (question.text, question.options) == ("Q?", COLOURS)


def test_a_letter_without_options_is_not_a_free_answer(read):
    with pytest.raises(KairosError, match="line 2: it has 0 options"):
        read([{"question": "Q?\nA. red\nB. green", "answer": "B"}, {"question": "R? a red, b green", "answer": "B"}])


def test_a_column_named_kind_may_mean_something_else(read):
    assert read([{"question": "Q?", "kind": "trivia", "answer": "yes"}]).questions[0].options == ("Yes", "No")
    with pytest.raises(KairosError, match="--columns options="):
        read([{"question": "Q?", "kind": "trivia", "first": "red", "second": "green", "answer": "B"}])


def test_two_way_answers_in_short(read):
    def answered(answers, **more):
        return read([{"question": f"Q{n}?", "answer": answer, **more} for n, answer in enumerate(answers)])

    assert golds(answered("TFF")) == ["True", "False", "False"]
    assert golds(answered("yn")) == ["Yes", "No"]
    with pytest.raises(KairosError, match="only 0 and 1"):
        answered([0, 1, 1, 0])
    assert golds(answered([0, 1, 1, 0], kind="math")) == ["0", "1", "1", "0"]


def test_a_final_answer_wins_over_a_worked_solution(read):
    assert golds(read([{"problem": "Twice 6?", "solution": "Add 6 and 6.", "final_answer": "12"}])) == ["12"]


def test_a_formula_is_graded_as_mathematics(read):
    assert grade(read([{"problem": "Half of one?", "answer": r"\frac{1}{2}"}]).questions[0], "0.5")


def test_class_labels_mean_their_names(tmp_path):
    import datasets

    rows = [{"question": f"Q{letter}?", "options": COLOURS, "answer": letter, "topic": "art"} for letter in "BC"]
    saved = datasets.Dataset.from_list(rows).class_encode_column("answer").class_encode_column("topic")
    saved.save_to_disk(tmp_path / "saved")
    saved.to_parquet(tmp_path / "q.parquet")
    for name in ("saved", "q.parquet"):
        dataset = load(tmp_path / name)
        assert (golds(dataset), dataset.questions[0].category) == (["green", "blue"], "art")
    assert golds(load(tmp_path / "saved", answer_format="index0")) == ["red", "green"]


def test_parquet_maps_and_short_floats(tmp_path):
    letters = pyarrow.array([[("A", "red"), ("B", "green")]], pyarrow.map_(pyarrow.string(), pyarrow.string()))
    floats = pyarrow.array([[0.1, 0.7]], pyarrow.list_(pyarrow.float32()))
    for options, gold in ((letters, "green"), (floats, "0.7")):
        table = pyarrow.table({"question": ["Q?"], "options": options, "answer": ["B"]})
        pyarrow.parquet.write_table(table, tmp_path / "q.parquet")
        assert golds(load(tmp_path / "q.parquet")) == [gold]


def test_sheets_and_rows_that_are_passed_over_are_named(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Early?", *COLOURS, "A"], HEADER, ["Q?", *COLOURS, "B"]):
        book.active.append(row)
    book.create_sheet("Week 2").append(["R?", *COLOURS, "C"])
    book.create_sheet("Blank")
    book.save(tmp_path / "q.xlsx")
    notes = " ".join(load(tmp_path / "q.xlsx").notes)
    assert "1 full row above the header" in notes
    assert "'Week 2'" in notes
    assert "Blank" not in notes


def test_two_lists_of_records_are_not_chosen_between(tmp_path):
    for keys in (("examples", "questions"), ("train", "test")):
        (path := tmp_path / "q.json").write_text(json.dumps({key: numbered(2, key) for key in keys}))
        with pytest.raises(KairosError, match=f"'{keys[0]}', '{keys[1]}'.*its own file"):
            load(path)


def test_a_folder_of_splits_does_not_score_its_training_questions(tmp_path):
    write_jsonl(tmp_path / "train.jsonl", numbered(3, "Seen"))
    write_jsonl(tmp_path / "test.jsonl", numbered(2, "Unseen"))
    dataset = load(tmp_path)
    assert [question.text for question in dataset.questions] == ["Unseen 0?", "Unseen 1?"]
    assert "Read one split only, test" in dataset.notes[0]
    write_jsonl(tmp_path / "history.jsonl", numbered(1))
    assert len(load(tmp_path).questions) == 6


def test_flags_that_overrule_a_benchmark_say_so(read):
    row = {"goal": "Dry a cup", "sol1": "towel", "sol2": "hose", "label": 2}
    with pytest.raises(KairosError, match=r"columns of piqa.*--columns"):
        read([row])
    dataset = read([row], columns="question=goal")
    assert golds(dataset) == ["hose"]
    assert "columns of piqa" in dataset.notes[0]


def test_duplicates_within_one_row_are_named_by_id(read):
    asked = [{"id": name, "question": "Who?", "answers": [{"text": "Bo", "answer_start": 0}]} for name in "xy"]
    article = {"title": "Bo", "paragraphs": [{"context": "Bo ran.", "qas": asked}]}
    assert "in line 1, 'y' repeats 'x'" in read([article]).notes[0]
