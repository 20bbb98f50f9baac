"""Read any supported file into tables. The content decides the format, since endings often lie."""

import re
from dataclasses import replace
from pathlib import Path

from kairos.errors import KairosError
from kairos.questions.files.arrow_files import read_parquet, read_saved_dataset
from kairos.questions.files.decoding import decode, read_bytes
from kairos.questions.files.delimited import read_delimited
from kairos.questions.files.grids import HeaderRule
from kairos.questions.files.json_files import looks_like_json, read_json
from kairos.questions.files.tables import NoQuestionsError, Table, table_of_records
from kairos.questions.files.workbooks import read_workbook

_JSON_ENDINGS = {".json", ".jsonl", ".ndjson"}
_ENDINGS = _JSON_ENDINGS | {".csv", ".tsv", ".xlsx", ".xlsm", ".parquet"}
_PICKLE_ENDINGS = {".pkl", ".pickle", ".npy", ".npz", ".pt", ".joblib"}
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\x93NUMPY")
_OLD_OR_LOCKED_EXCEL = b"\xd0\xcf\x11\xe0"


def read_tables(path: Path, rule: HeaderRule) -> list[Table]:
    """Read a file, or one of the folders that stand for a single table."""
    try:
        if (path / "state.json").is_file():
            return [read_saved_dataset(path)]
        if path.is_dir():
            return [_read_problem_folders(path)]
        return [_with_labels(table) for table in _read_file(path, rule)]
    except OSError as error:
        raise KairosError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from None


def find_tables(folder: Path) -> list[Path]:
    """List everything under a folder that `read_tables` can read, in a fixed order."""
    if (folder / "state.json").is_file() or _problem_folders(folder):
        return [folder]
    found = []
    for child in children(folder):
        if child.is_dir():
            # A link to an enclosing folder would never end.
            found += [] if folder.resolve().is_relative_to(child.resolve()) else find_tables(child)
        elif _ending(child) in _ENDINGS and child.name != "dataset_dict.json":
            found.append(child)
    return found


def children(folder: Path) -> list[Path]:
    """List a folder without hidden files and Excel's lock files."""
    try:
        visible = [child for child in folder.iterdir() if not child.name.startswith((".", "~$", "__"))]
    except OSError as error:
        raise KairosError(f"Cannot read {folder}: {error.strerror}.") from None
    return sorted(visible, key=lambda child: (child.name.casefold(), child.name))


def stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem if path.is_file() else path.resolve().name


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_file(path: Path, rule: HeaderRule) -> list[Table]:
    data = read_bytes(path)
    if _ending(path) in _PICKLE_ENDINGS or _PICKLE.match(data):
        raise KairosError(
            f"{path} is a pickle or NumPy file. Loading one can run any code, so it is never done. "
            "Save the questions as CSV or JSON Lines."
        )
    if path.name.startswith("~$") and _ending(path).startswith(".xls") and not data.startswith(b"PK"):
        raise KairosError(
            f"{path} is the lock file that Excel keeps beside an open workbook. Give the workbook itself."
        )
    if data.startswith(_OLD_OR_LOCKED_EXCEL):
        raise KairosError(f"{path} is an old or password-protected Excel file. Save it as a plain xlsx or CSV.")
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(path, data, rule)
    if data.startswith(b"PAR1"):
        return [read_parquet(path, data)]
    text, notes = decode(path, data)
    del data
    # Text copied from a chat or a README keeps its fence. Blanking it keeps the rows' numbers.
    if fence := re.match(r"\s*```\w*(?=\n)", text):
        text = text[fence.end() :].rstrip().removesuffix("```")
    if not text or text.isspace():
        raise NoQuestionsError(f"{path} is empty.")
    is_json = looks_like_json(text, named_so=_ending(path) in _JSON_ENDINGS)
    table = read_json(path, text) if is_json else read_delimited(path, text, rule)
    table.notes += notes
    return [table]


def _problem_folders(folder: Path) -> list[Path]:
    return [child for child in (folder, *children(folder)) if (child / "question.txt").is_file()]


def _read_problem_folders(folder: Path) -> Table:
    """APPS's own layout, a folder for each problem, under the names of its Hub columns."""
    notes: list[str] = []

    def text(file: Path) -> str:
        content, said = decode(file, read_bytes(file)) if file.is_file() else ("", [])
        notes.extend(said)
        return content

    records = [
        {
            "problem_id": f"{problem.resolve().parent.name}-{problem.name}",
            "question": text(problem / "question.txt"),
            "input_output": text(problem / "input_output.json"),
            "starter_code": text(problem / "starter_code.py"),
            "metadata": text(problem / "metadata.json"),
        }
        for problem in _problem_folders(folder)
    ]
    return replace(table_of_records(folder, records), notes=notes)


def _with_labels(table: Table) -> Table:
    """PIQA and Social IQa keep their labels beside the questions, one a line."""
    file = table.path.with_name(f"{stem(table.path)}-labels.lst")
    if "label" in table.names or not file.is_file():
        return table
    text, notes = decode(file, read_bytes(file))
    labels = text.split()
    if len(labels) != len(table.rows):
        raise KairosError(
            f"{file} has {len(labels):,} labels for the {len(table.rows):,} rows of {table.path}. "
            "They must match line for line."
        )
    for row, label in zip(table.rows, labels, strict=True):
        row.cells["label"] = label
    return replace(table, columns=[*table.columns, "label"], notes=table.notes + notes)
