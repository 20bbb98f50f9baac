import datetime
import gzip
import json
import pickle

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from kairos.errors import KairosError
from kairos.questions import limits
from kairos.questions.files import decoding
from kairos.questions.files.grids import HeaderRule
from kairos.questions.files.reading import read_tables
from kairos.questions.files.workbooks import shown_number
from kairos.questions.provenance import trained_keys
from tests.support.question_files import golds, load, numbered, write_csv, write_jsonl

HEADER = ["Question", "A", "B", "C", "D", "Answer"]
ROWS = [
    ["Which café, if any, is “open”?", "None", "N/A", "Chez Zoë", "null", "C"],
    ['Pick "the agent";\nthink first.', "007", "1.50", "TRUE", "1,000", "A"],
    ["Is ice cold?", "Yes", "No", "", "", "A"],
]
EXPECTED = [(row[0], tuple(filter(None, row[1:5])), "ABCD".index(row[5])) for row in ROWS]
RECORDS = [{"question": text, "options": list(options), "answer": answer} for text, options, answer in EXPECTED]


def read(path, **flags):
    return [(question.text, question.options, question.answer) for question in load(path, **flags).questions]


def write_xlsx(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_separators_and_encodings_give_the_same_questions(tmp_path, delimiter, encoding):
    path = write_csv(tmp_path / "q.csv", [HEADER, *ROWS], encoding, delimiter=delimiter)
    assert read(path) == EXPECTED
    assert any("Windows-1252" in note for note in load(path).notes) == (encoding == "cp1252")
    assert any("is not UTF-8" in note for note in load(path).notes) == (not encoding.startswith("utf-8"))


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("Windows-1252", ["Water boils at?", "100 °C", "90 °C"]),
        ("Windows-1252", ["2 × 3 ÷ 1?", "6", "±5"]),
        ("Windows-1250", ["Które miasto jest większe?", "Łódź", "Gdańsk"]),
        ("Windows-1251", ["Привет?", "да", "нет"]),
        ("CP932", ["日本の首都はどこですか?", "東京", "大阪"]),
        ("GB18030", ["中国的首都是哪里?", "北京", "上海"]),
        ("EUC-KR", ["한국의 수도는 어디입니까?", "서울", "부산"]),
    ],
)
def test_a_code_page_is_read_and_named(tmp_path, encoding, row):
    path = write_csv(tmp_path / "q.csv", [["question", "A", "B", "answer"], [*row, "A"]], encoding)
    assert read(path) == [(row[0], tuple(row[1:]), 0)]
    assert any(f"read as {encoding}." in note for note in load(path).notes)


@pytest.mark.parametrize(
    "text", ["Ã©", "\ufffd", "\x1b$B$3$s\x1b(B", "+AOk-", "\x01\x02", "x" * 300_000 + "é"], ids=len
)
def test_valid_utf8_is_never_taken_for_anything_else(tmp_path, text):
    assert decoding.decode(tmp_path / "q.csv", text.encode()) == (text, [])


def test_a_problem_folder_names_its_encoding_too(tmp_path):
    (tmp_path / "question.txt").write_bytes("Convert 20 °C for the café.".encode("cp1252"))
    (table,) = read_tables(tmp_path, None)
    assert "read as Windows-1252" in table.notes[0]


@pytest.mark.parametrize("write", [write_csv, write_xlsx])
def test_titles_blank_rows_stray_spaces_and_repeated_headers_change_nothing(tmp_path, write):
    padded = [["", *(f" {cell}\xa0" for cell in row)] for row in [HEADER, ROWS[0], HEADER, *ROWS[1:]]]
    write(tmp_path / "untidy", [["My quiz; week 3, draft"], [], *padded[:2], [" ", ""], *padded[2:], []])
    write(tmp_path / "clean", [HEADER, *ROWS])
    assert read(tmp_path / "untidy") == EXPECTED
    assert [each.id for each in load(tmp_path / "untidy").questions] == [
        each.id for each in load(tmp_path / "clean").questions
    ]


def test_spaces_around_quoted_cells(tmp_path):
    (path := tmp_path / "q.csv").write_text('question , A , B , answer\n "One, or two?" , "1, only" , two , B\n')
    assert read(path) == [("One, or two?", ("1, only", "two"), 1)]


def test_tsv_without_quoting_keeps_its_quotation_marks(tmp_path):
    (path := tmp_path / "q.tsv").write_text('question\tA\tB\tanswer\n"Big" means?\t"large\tsmall\tA\n')
    assert read(path) == [('"Big" means?', ('"large', "small"), 0)]


LINES = "\n".join(map(json.dumps, RECORDS))
COLUMNS = {name: [record[name] for record in RECORDS] for name in RECORDS[0]}


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        "# my questions\n" + LINES,
        f"```json\n{LINES}\n```\n",
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps(RECORDS, indent=1),
        json.dumps({"version": 1, "questions": RECORDS}),
        json.dumps({f"q{number}": record for number, record in enumerate(RECORDS)}),
        json.dumps(COLUMNS),
        json.dumps({name: dict(enumerate(column)) for name, column in COLUMNS.items()}),
        json.dumps({"columns": list(COLUMNS), "data": [list(record.values()) for record in RECORDS]}),
    ],
    ids=range(11),
)
def test_json_layouts_plain_and_gzipped(tmp_path, text):
    (tmp_path / "q.json").write_bytes(text.encode())
    (tmp_path / "q.json.gz").write_bytes(gzip.compress(text.encode()))
    assert read(tmp_path / "q.json") == read(tmp_path / "q.json.gz") == EXPECTED


def test_json_numbers_keep_their_spelling(tmp_path):
    (path := tmp_path / "q.jsonl").write_text('{"question": "Price?", "options": [1.50, 2, true], "answer": "A"}')
    assert read(path) == [("Price?", ("1.50", "2", "true"), 0)]


def test_parquet_and_saved_datasets(tmp_path):
    import datasets

    saved = datasets.Dataset.from_list(RECORDS)
    saved.to_parquet(tmp_path / "q.parquet")
    saved.save_to_disk(tmp_path / "one")
    datasets.DatasetDict(train=saved.select([0]), test=saved).save_to_disk(tmp_path / "both")
    assert read(tmp_path / "q.parquet") == read(tmp_path / "one") == read(tmp_path / "both") == EXPECTED
    assert "Read one split only, test" in load(tmp_path / "both").notes[0]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (7, "000", "007"),
        (1.5, "0.00", "1.50"),
        (0.1 + 0.2, "General", "0.3"),
        (1200, "#,##0", "1,200"),
        (0.25, "0%", "25%"),
        (25, '0"%"', "25%"),
        (25, "0\\ \\%", "25 %"),
        (1_500_000, '0.0,,"M"', "1.5M"),
        (1_500_000, '#,##0,"k"', "1,500k"),
        (-3, '"$"#,##0.00_);[Red]("$"#,##0.00)', "-$3.00"),
        (4, "#,##0\\ [$€-407]", "4 €"),
        (1.5, "# ?/?", "1 1/2"),
        (2.5, "0.0#", "2.5"),
        (6.02e23, "0.00E+00", "6.02E+23"),
        (1200, "0.0E+00", "1.2E+03"),
        (1e-5, "General", "0.00001"),
        (1.5, "?/?", "3/2"),
        (0.25, "# ?/8", "2/8"),
    ],
)
def test_excel_numbers_are_read_as_shown(value, number_format, shown):
    assert shown_number(value, number_format) == shown


def test_excel_types_merges_and_sheets(tmp_path):
    rows = [[*HEADER, "Category"], ["One?", 1.5, True, datetime.date(2024, 1, 2), 7, "B", "sums"], ROWS[2]]
    book = write_xlsx(path := tmp_path / "q.xlsx", rows)
    book.active["B2"].number_format = "0.00"
    book.active.merge_cells("G2:G3")
    book.active["XFD900000"].number_format = "0.00"
    book.create_sheet("Read me", 0).append(["Nothing here"])
    book.save(path)
    dataset = load(path)
    assert dataset.questions[0].options == ("1.50", "TRUE", "2024-01-02", "7")
    assert [question.category for question in dataset.questions] == ["sums", "sums"]
    assert "D2 as dates" in dataset.notes[0]


def test_a_formula_without_a_result_is_not_a_missing_option(tmp_path):
    write_xlsx(path := tmp_path / "q.xlsx", [HEADER, ["Sum?", "1", "2", "3", "=2+2", "A"]])
    with pytest.raises(KairosError, match="row 2: cell E2 is a formula"):
        load(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.csv", pickle.dumps(RECORDS), "pickle"),
        ("q.npy", b"\x93NUMPY", "pickle"),
        ("q.csv", b"", "is empty"),
        ("q.csv", b"question,A,B,answer\n", "no questions"),
        ("q.csv", b"\x89PNG\0\0\1", "not text"),
        ("q.csv", ("question,A,B,answer\nCafé\0?,x,y,A\n" + "More?,x,y,A\n" * 20).encode(), "line 2 holds a NUL"),
        ("q.csv", bytes(range(256)), "not text"),
        ("q.csv", "question,A,B,answer\n日本の首都".encode()[:-1], "line 2.*UTF-8"),
        ("q.csv", b"\xef\xbb\xbfquestion,A,B,answer\nCaf\xe9?,x,y,A", "line 2.*UTF-8"),
        ("q.csv", "question,A,B,answer\nCafé?,x,y,A\n".encode() + b"Caf\xe9?,x,y,A", "line 3.*UTF-8"),
        ("q.xls", b"\xd0\xcf\x11\xe0", "old or password-protected"),
        ("q.xlsx", b"PK\x03\x04 cut", "not a readable xlsx"),
        ("q.parquet", b"PAR1 cut", "damaged Parquet"),
        ("q.gz", gzip.compress(LINES.encode())[:-9], "damaged gzip"),
        ("q.json", b'[\n{"question": "One?"},\n{"question" "Two?"}\n]', "not valid JSON at line 3"),
        ("q.json", b"[" * 100_000, "not valid JSON"),
        ("q.jsonl", b'{"question": "x\\ud800", "options": ["y", "z"], "answer": "A"}', "half of a Unicode"),
        ("q.jsonl", b'{"question": "x", "options": ["y", "z"], "answer": "A", "answer": "B"}', "given twice"),
    ],
    ids=range(18),
)
def test_unreadable_files_are_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(KairosError, match=message):
        load(tmp_path / name)


def test_a_broken_line_costs_only_itself(tmp_path):
    first, second, third = LINES.split("\n")
    (path := tmp_path / "q.jsonl").write_text(f"{first}\n\n{second[:30]}\n{third}\n")
    with pytest.raises(KairosError, match="line 3: it is not valid JSON"):
        load(path)
    assert golds(load(path, skip_bad_rows=True)) == ["Chez Zoë", "Yes"]


def test_sizes_beyond_the_limits_are_refused(tmp_path, monkeypatch):
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(KairosError, match="limit of 300 MB"):
        load(huge)
    for change, message in [
        ({"question": "x" * 100_001}, "limit of 100,000 characters"),
        ({"options": ["x" * 10_001, "y", "z"]}, "limit of 10,000 characters"),
        ({"options": [f"n{number}" for number in range(27)]}, "27 options, over the limit of 26"),
    ]:
        with pytest.raises(KairosError, match=message):
            load(write_jsonl(tmp_path / "q.jsonl", [RECORDS[0] | {"answer": "A"} | change]))
    (packed := tmp_path / "q.csv.gz").write_bytes(gzip.compress(b"x" * 2_000_000))
    monkeypatch.setattr(decoding, "check_size", lambda name, size: limits.check_size(name, size, 10**6))
    with pytest.raises(KairosError, match="limit of 1 MB"):
        load(packed)


@pytest.mark.parametrize("name", ["q.csv", "q.jsonl", "q.json", "q.parquet", "saved"])
@pytest.mark.parametrize(("limit", "most", "unit"), [("MAX_ROWS", 39, "rows"), ("MAX_CELLS", 100, "cells")])
def test_rows_and_cells_are_limited_in_every_format(tmp_path, monkeypatch, name, limit, most, unit):
    import datasets

    saved = datasets.Dataset.from_list(numbered(40))
    write = {
        "q.csv": saved.to_csv,
        "q.jsonl": saved.to_json,
        "q.parquet": saved.to_parquet,
        "saved": saved.save_to_disk,
    }
    write.get(name, lambda path: path.write_text(json.dumps(numbered(40))))(tmp_path / name)
    assert len(read(tmp_path / name)) == 40
    monkeypatch.setattr(limits, limit, 79 if (name, unit) == ("q.csv", "cells") else most)
    with pytest.raises(KairosError, match=f"more than the limit of .* {unit}"):
        load(tmp_path / name)


def test_commas_in_a_text_are_not_counted_as_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 20)
    text = 'Add "1", ' * 50 + "2"
    assert golds(load(write_csv(tmp_path / "q.csv", [["question", "answer"], [text, "52"]]))) == ["52"]
    assert golds(load(write_jsonl(tmp_path / "q.jsonl", [{"question": text, "answer": "52"}]))) == ["52"]


def test_a_folder_is_limited_as_a_whole(tmp_path):
    for name in "ab":
        with (tmp_path / f"{name}.csv").open("wb") as file:
            file.truncate(limits.MAX_FILE_BYTES // 2 + 1)
    with pytest.raises(KairosError, match="limit of 300 MB"):
        load(tmp_path)


def runs(*parts):
    return CellRichText(*(p if isinstance(p, str) else TextBlock(InlineFont(**p[1]), p[0]) for p in parts))


UP, DOWN = {"vertAlign": "superscript"}, {"vertAlign": "subscript"}


@pytest.mark.parametrize(
    ("parts", "shown"),
    [
        (["10", ("3", UP)], "10³"),
        (["3 × 10", ("-8 ", UP), "m"], "3 × 10⁻⁸ m"),
        (["SO", ("4", DOWN), ("2-", UP)], "SO₄²⁻"),
        (["e", ("2x", UP)], "e^(2x)"),
        (["V", ("max", DOWN)], "V_(max)"),
        (["1", ("st", UP), (" place", {"b": True})], "1st place"),
    ],
)
def test_raised_and_lowered_text_keeps_its_meaning(tmp_path, parts, shown):
    write_xlsx(path := tmp_path / "q.xlsx", [HEADER, ["Q?", runs(*parts), "other", "", "", "A"]])
    assert golds(load(path)) == [shown]


def test_struck_text_is_not_read_as_part_of_an_option(tmp_path):
    write_xlsx(path := tmp_path / "q.xlsx", [HEADER, ["Q?", runs(("12", {"strike": True}), "15"), "9", "", "", "A"]])
    with pytest.raises(KairosError, match="row 2: text in cell B2 is struck out"):
        load(path)


def test_hidden_rows_are_left_out_and_hidden_options_refused(tmp_path):
    book = write_xlsx(path := tmp_path / "q.xlsx", [HEADER, *ROWS])
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["F"].hidden = True
    book.save(path)
    assert read(path) == [EXPECTED[0], EXPECTED[2]]
    assert "left out 1 hidden row (3)" in load(path).notes[0]
    assert len(read_tables(path, HeaderRule("question"))[0].rows) == 3
    book.active.column_dimensions["E"].hidden = True
    book.save(path)
    with pytest.raises(KairosError, match="hides the column of options 'D'"):
        load(path)


def test_a_name_that_begins_with_a_tilde_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~$quiz.xlsx").write_bytes(b"\x03Ann" + b" " * 50 + b"\0A\0")
    (tmp_path / "mix.yaml").write_text("sources: [{data: ~draft.csv, count: 3}]")
    write_csv(tmp_path / "~draft.csv", [HEADER, *ROWS])
    assert read("~draft.csv") == read("mix.yaml") == EXPECTED
    assert trained_keys("~$model") == frozenset()
    for data, root, message in [
        ("~$quiz.xlsx", None, "lock file"),
        ("~$b", None, "no file"),
        ("sciq", "~$b", "folder"),
    ]:
        with pytest.raises(KairosError, match=message):
            load(data, data_root=root)


def test_a_struck_out_question_is_not_asked(tmp_path):
    book = openpyxl.Workbook()
    for row in (["question", "answer"], ["Old?", "x"], ["New?", "y"]):
        book.active.append(row)
    book.active["A2"].font = openpyxl.styles.Font(strike=True)
    book.save(path := tmp_path / "q.xlsx")
    with pytest.raises(KairosError, match="row 2: text in cell A2 is struck out"):
        load(path)
    assert golds(load(path, skip_bad_rows=True)) == ["y"]
