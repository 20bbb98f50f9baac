import pytest

from kairos.errors import KairosError
from tests.support.question_files import golds, load, numbered, write_csv, write_jsonl

COLOURS = ["red", "green", "blue"]


@pytest.fixture
def answered(tmp_path):
    def read(answers, options=COLOURS, **flags):
        rows = [{"question": f"Q{n}?", "options": options, "answer": answer} for n, answer in enumerate(answers)]
        return golds(load(write_jsonl(tmp_path / "q.jsonl", rows), **flags))

    return read


@pytest.mark.parametrize(
    "row",
    [
        {"Prompt": "Q?", "Choices": COLOURS, "Correct Answer (letter)": "b"},
        {"question": "Q?", "options": {"C": "blue", "A": "red", "B": "green"}, "answer": "(B)"},
        {"question": "Q?", "choices": {"text": COLOURS, "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"question": "Q?", "choices": [{"text": text} for text in COLOURS], "answer": ["green"]},
        {"QUESTION": "Q?", "option_3": "blue", "option_1": "red", "option_2": "green", "answer": "option_2"},
        {"question": "Q?", "Option A": "red", "Option B": "green", "Option C": "blue", "key": "Option B"},
        {"question": "Q?", "options": "['red', 'green', 'blue']", "answer": "GREEN"},
        {"question": "Q?", "options": "['red' 'green'\n 'blue']", "answer": "B"},
        {"question": "Q?", "options": "red | green | blue", "answer": "B"},
        {"question": "Q?", "options": ["A) red", "B) green", "C) blue"], "answer": "B) green"},
        {"question": "Q?\nA. red\nB. green\nC. blue", "answer": "B"},
        {"question": "Q?", "options": COLOURS, "answer": 1, "answer_format": "index0"},
    ],
)
def test_ways_of_writing_one_question(tmp_path, row):
    (question,) = load(write_jsonl(tmp_path / "q.jsonl", [row])).questions
    assert (question.text, list(question.options), question.answer) == ("Q?", COLOURS, 1)


def test_the_whole_file_settles_how_indices_count(answered):
    assert answered([0, 1, 2]) == answered([1, 2, 3]) == answered(["1.0", "2.0", "3.0"]) == COLOURS


@pytest.mark.parametrize(
    ("answers", "options", "readings"),
    [
        ([1, 2], COLOURS, {"index0": ["green", "blue"], "index1": ["red", "green"]}),
        ([1, 3], ["3", "2", "1"], {"text": ["1", "3"], "index1": ["3", "1"]}),
        (["A", "B"], ["B", "A", "O"], {"text": ["A", "B"], "letter": ["B", "A"]}),
    ],
)
def test_ambiguous_answers_are_refused_and_the_flag_settles_them(answered, answers, options, readings):
    for name, expected in readings.items():
        with pytest.raises(KairosError, match=f"ambiguous: in line 1.*--answer-format {name}"):
            answered(answers, options, skip_bad_rows=True)
        assert answered(answers, options, answer_format=name) == expected


def test_one_typing_error_does_not_decide_the_base(answered):
    with pytest.raises(KairosError, match="ambiguous"):
        answered([0, 1, 2, 3, 3], skip_bad_rows=True)
    with pytest.raises(KairosError, match="line 9: the answer '0' does not name an option as an index counted from 1"):
        answered([3] * 8 + [0])


def test_a_stated_format_is_not_bent(answered):
    assert answered(["A", "green"]) == ["red", "green"]
    with pytest.raises(KairosError, match="line 2"):
        answered(["A", "green"], answer_format="letter")


def test_bad_rows_are_named_as_a_spreadsheet_numbers_them(tmp_path):
    rows = [
        ["My quiz"],
        ["question", "A", "B", "C", "answer"],
        ["Two\nlines?", *COLOURS, "A"],
        ["Out of range?", *COLOURS, "D"],
        ["", *COLOURS, "A"],
        ["Gap?", "red", "", "blue", "C"],
        ["Twins?", "red", "red", "blue", "A"],
        ["Comma", "outside quotes?", *COLOURS, "A"],
        ["Unanswered?", *COLOURS, ""],
    ]
    path = write_csv(tmp_path / "q.csv", rows)
    with pytest.raises(KairosError) as refusal:
        load(path)
    for expected in ("row 4: the answer 'D'", "row 5: the question", "row 6: option B", "row 7: options A and B"):
        assert expected in str(refusal.value)
    for expected in ("row 8: it has more cells", "row 9: it has no answer", "--skip-bad-rows"):
        assert expected in str(refusal.value)
    dataset = load(path, skip_bad_rows=True)
    assert golds(dataset) == ["red"]
    assert "skipped 6 malformed rows" in dataset.notes[0]


def test_duplicates_and_repeated_ids_are_reported(tmp_path):
    first, second = numbered(2, id="x")
    dataset = load(write_jsonl(tmp_path / "q.jsonl", [first, second, first | {"answer": "B"}]))
    assert [question.id for question in dataset.questions] == ["x", "x#2", "x#3"]
    assert "line 3 repeats line 1 with another answer" in dataset.notes[0]
    assert "repeated ids" in dataset.notes[1]


def test_columns_maps_other_names(tmp_path):
    rows = [["Frage", "Eins", "Zwei", "Lösung", "Fach", "Autor"], ["Q?", "ja", "nein", "nein", "Kunst", "x"]]
    path = write_csv(tmp_path / "q.csv", [["Titel"], *rows])
    with pytest.raises(KairosError, match=r"'Frage', 'Eins'.*--columns"):
        load(path)
    for options in ("Eins+Zwei", "eins,zwei"):
        dataset = load(path, columns=f"question=Frage,options={options},answer=Lösung,category=Fach")
        assert (golds(dataset), dataset.questions[0].category) == (["nein"], "Kunst")
    assert "ignored the columns 'Autor'" in dataset.notes[0]
    headerless = write_csv(tmp_path / "bare.csv", rows[1:])
    assert golds(load(headerless, columns="question=1,options=2+3,answer=4")) == ["nein"]
    for flag, message in [("qestion=Frage", "Did you mean 'question'"), ("Frage", "Write it"), ("question=F", "'F'")]:
        with pytest.raises(KairosError, match=message):
            load(path, columns=flag)


@pytest.mark.parametrize("answer", ["B", "2", "green"])
def test_unknown_option_columns_do_not_pass_as_free_answers(tmp_path, answer):
    path = write_csv(tmp_path / "q.csv", [["question", "first", "second", "answer"], ["Q?", "red", "green", answer]])
    with pytest.raises(KairosError, match="--columns options="):
        load(path)


@pytest.mark.parametrize("names", [["A", "B", "D"], ["A", "B", "Option C"], ["option_2", "option_3", "option_4"]])
def test_a_broken_series_of_option_columns_is_refused(tmp_path, names):
    with pytest.raises(KairosError, match="one series"):
        load(write_csv(tmp_path / "q.csv", [["question", *names, "answer"], ["Q?", *COLOURS, "B"]]))


def test_distractors_yes_or_no_and_free_answers(tmp_path):
    def only(row):
        return load(write_jsonl(tmp_path / "q.jsonl", [row])).questions[0]

    unordered = only({"question": "Q?", "answer": "1", "wrong_1": "2", "wrong_2": "3"})
    assert (unordered.options, unordered.answer) == (("1", "2", "3"), 0)
    assert only({"question": "Q?", "answer": False}).task.spell(1) == "False"
    assert only({"question": "Q?", "answer": "1,200"}).kind == "math"
    reading = only({"context": "Bo ran.", "question": "Who?", "answer": "Bo", "aliases": ["Mr Bo"]})
    assert (reading.kind, reading.text, reading.aliases) == ("reading", "Bo ran.\n\nWho?", ("Mr Bo",))


def test_converted_files_keep_their_provenance(tmp_path):
    rows = numbered(1, source="math500", category="reasoning", private=True, extra={"reviewed": True, "score": 0.5})
    (question,) = load(write_jsonl(tmp_path / "q.jsonl", rows)).questions
    assert (question.source, question.private, question.extra) == ("math500", True, {"reviewed": True, "score": 0.5})
