"""Questions from a file or a folder on this machine."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kairos.errors import KairosError
from kairos.questions.checks import ParsedTable
from kairos.questions.content import overlapping
from kairos.questions.dataset import Dataset, counted, listed, side_by_side, with_unique_ids
from kairos.questions.files.grids import HeaderRule
from kairos.questions.files.reading import children, find_tables, read_tables, stem
from kairos.questions.files.tables import NoQuestionsError, Table, plain_name
from kairos.questions.limits import check_size
from kairos.questions.own.columns import Mapping, is_header, parse_mapping
from kairos.questions.own.reading import read_own_table
from kairos.questions.settings import DataSettings
from kairos.questions.sources.catalog import SOURCES, Selection, recognise, subsets_named
from kairos.questions.sources.knowledge import MMLU_CSV_COLUMNS, MMLU_SUBJECTS
from kairos.questions.sources.reading import keep_topics, read_source_table, subset_of
from kairos.records.questions import Question

_SPLIT_WORDS = {"train": "train", "test": "test", "validation": "validation", "valid": "validation"}
_SPLIT_WORDS |= {"val": "validation", "dev": "validation"}
_SEARCH_DEPTH = 3


class MissingSourceError(KairosError):
    """`--data-root` holds no copy of a source. A mixture reports this and goes on."""


@dataclass(frozen=True)
class _Headers(HeaderRule):
    mapping: Mapping
    reads_hidden_rows = False

    def recognises(self, names: Sequence[str]) -> bool:
        plain = frozenset(plain_name(name) for name in names if 0 < len(name) < 200)
        if len(plain) < 2:
            return False
        return is_header(names, self.mapping) or any(source.has_columns(plain) for source in SOURCES.values())

    def implied(self, path: Path, width: int) -> list[str] | None:
        if self.mapping and all(name.isdecimal() for names in self.mapping.values() for name in names):
            return [str(number) for number in range(1, width + 1)]
        if width == len(MMLU_CSV_COLUMNS) and re.sub(r"_(?:test|val|dev)$", "", stem(path)) in MMLU_SUBJECTS:
            return [*MMLU_CSV_COLUMNS]
        return None


def holds_data(path: Path) -> bool:
    """A local copy wins over a source of the same name. A run's folder, as in `--data mmlu --out mmlu`, does not."""
    return path.is_file() or (path.is_dir() and not (path / "manifest.json").exists() and bool(find_tables(path)))


def load_path(path: Path, settings: DataSettings) -> Dataset:
    """Read a file, or every source that a folder holds."""
    if path.is_dir() and not (path / "dataset_dict.json").is_file():
        check_size(path, sum(file.stat().st_size for file in find_tables(path)))
    tables, notes = _tables(path, settings.columns)
    is_dataset_dict = (path / "dataset_dict.json").is_file()
    # These flags describe the user's own file, so they overrule a likeness to some benchmark.
    described = (len(tables) == 1 or path.is_file() or is_dataset_dict) and (
        settings.columns or settings.answer_format != "auto"
    )
    by_source: dict[str, list[Table]] = defaultdict(list)
    own: list[Table] = []
    for table in tables:
        source = recognise(table)
        (by_source[source.name] if source and not described else own).append(table)
        if source and described:
            table.notes.append(
                f"{table.label} has the columns of {source.name}, but --columns or --answer-format has it read as "
                "your own file."
            )
    parts = []
    for name, group in by_source.items():
        selection = Selection(SOURCES[name])
        try:
            parts.append(_load_source(selection, _chosen_files(selection, group, path, notes), settings, notes))
        except NoQuestionsError as error:
            _pass_over(error, notes, alone=len(group) == len(tables))
    readings = []
    splits = {_split_of(table.path, path) for table in own}
    in_splits = is_dataset_dict or (len(splits) > 1 and None not in splits)
    for table in _chosen_split(own, path, None, "test", notes) if in_splits else own:
        try:
            readings.append(read_own_table(table, settings))
        except NoQuestionsError as error:
            _pass_over(error, notes, alone=len(tables) == 1)
    if readings:
        questions = [question for reading in readings for question in _with_privacy(reading)]
        notes += [note for reading in readings for note in reading.notes()]
        if len(files := list(dict.fromkeys(reading.table.path.name for reading in readings))) > 1:
            notes.append(f"{path}: read {listed(files, 10)} as one set.")
        parts.append(Dataset(path.name, with_unique_ids(questions)))
    if not parts:
        raise KairosError(" ".join([f"{path} holds no questions in CSV, TSV, xlsx, JSON or Parquet.", *notes[:3]]))
    name = path.resolve().name
    if len(parts) == 1:
        return replace(parts[0], name=f"{parts[0].name} ({name})" if by_source and not readings else name, notes=notes)
    questions = side_by_side([part.questions for part in parts])
    shares = {question.source: 1 for question in questions}
    notes.append(f"{path} holds {len(shares)} sources, and a limit takes equally from each: {', '.join(shares)}.")
    return Dataset(name, questions, notes, shares)


def _with_privacy(reading: ParsedTable) -> list[Question]:
    """Reading GPQA with `--columns` must not put its text into reports."""
    source = recognise(reading.table)
    return (
        [replace(each, private=True) for each in reading.questions] if source and source.private else reading.questions
    )


def load_from_root(selection: Selection, root: Path, settings: DataSettings) -> Dataset:
    """Read a named source from the files or folders under `root` that bear its name."""
    source = selection.source
    if not root.is_dir():
        raise KairosError(f"--data-root {root} is not a folder.")
    tables, notes = [], []
    for path in _named_after(selection, root, _SEARCH_DEPTH):
        found, remarks = _tables(path, columns=None)
        tables += [table for table in found if table.rows and source.has_columns(table.names)]
        notes += remarks
    if chosen := _chosen_files(selection, tables, root, notes):
        dataset = _load_source(selection, chosen, settings, notes)
        if dataset.questions:
            return replace(dataset, notes=notes)
    wanted = " ".join(filter(None, (*selection.subsets, selection.split)))
    raise MissingSourceError(
        f"{root} holds no file or folder named '{source.name}' with its columns{f' ({wanted})' if wanted else ''}."
    )


def _named_after(selection: Selection, folder: Path, depth: int) -> list[Path]:
    found = []
    for child in children(folder):
        if subsets_named(selection.source, stem(child) if child.is_file() else child.name) is not None:
            found.append(child)
        elif depth > 1 and child.is_dir():
            found += _named_after(selection, child, depth - 1)
    return found


def _tables(path: Path, columns: str | None) -> tuple[list[Table], list[str]]:
    headers = _Headers(parse_mapping(columns))
    tables: list[Table] = []
    notes: list[str] = []
    for file in find_tables(path) if path.is_dir() else [path]:
        try:
            tables += read_tables(file, headers)
        except NoQuestionsError as error:
            _pass_over(error, notes, alone=file == path)
    return tables, notes


def _pass_over(error: NoQuestionsError, notes: list[str], *, alone: bool) -> None:
    if alone:
        raise error
    notes.append(f"Left out: {str(error).partition('. ')[0].rstrip('.')}.")


def _load_source(selection: Selection, tables: list[Table], settings: DataSettings, notes: list[str]) -> Dataset:
    source = selection.source
    readings: list[ParsedTable] = []
    for table in tables:
        try:
            readings.append(read_source_table(table, source, skip_bad_rows=settings.skip_bad_rows))
        except NoQuestionsError as error:
            _pass_over(error, notes, alone=not readings and table is tables[-1])
    questions: list[Question] = []
    for reading in readings:
        # One folder often holds the same rows in two formats.
        repeats = set(map(id, overlapping(reading.questions, questions))) if questions else set()
        questions += [question for question in reading.questions if id(question) not in repeats]
        if repeats:
            notes.append(f"{reading.table.label}: left out {counted(len(repeats), 'question')} that other files hold.")
        if len(repeats) < len(reading.questions):
            notes += reading.notes()
    return Dataset(source.name, with_unique_ids(keep_topics(questions, selection)))


def _chosen_files(selection: Selection, tables: list[Table], top: Path, notes: list[str]) -> list[Table]:
    """Choose among a source's files as the Hub would: one split, and the default or the named subsets."""
    wanted = {part.subset for part in selection.hub_parts} | {None}
    if selection.source.subsets:
        tables = [table for table in tables if subset_of(table, selection.source) in wanted] or tables
    usual = next((part.split for part in selection.hub_parts), "test")
    return _chosen_split(tables, top, selection.split, usual, notes)


def _chosen_split(tables: list[Table], top: Path, asked: str | None, usual: str, notes: list[str]) -> list[Table]:
    splits = [_split_of(table.path, top) for table in tables]
    if asked:
        asked = _SPLIT_WORDS.get(asked, asked)
        # Training questions are never stood in for by held-out ones.
        order = ["train"] if asked == "train" else [asked, None, "validation", "test"]
    else:
        order = [usual, "validation", "test", None, "train"]
    labelled = [split for split, table in zip(splits, tables, strict=True) if not _hides_labels(table)] or splits
    best = next((split for split in order if split in labelled), "none")
    kept = {best} if best == "train" else {best, None}
    chosen = [table for table, split in zip(tables, splits, strict=True) if split in kept and best != "none"]
    if chosen and (len(chosen) < len(tables) or (asked and best not in (asked, None))):
        names = listed([str(table.path) for table in chosen], 3)
        notes.append(f"Read one split only, {best or 'unnamed'}: {names}.")
    return chosen


def _split_of(path: Path, top: Path) -> str | None:
    """The file's own name counts before its folders'."""
    for part in reversed(path.relative_to(top).parts):
        for word in reversed(re.split(r"[\W_]+", part.casefold())):
            if word in _SPLIT_WORDS:
                return _SPLIT_WORDS[word]
    return None


def _hides_labels(table: Table) -> bool:
    return "label" in table.names and set(table.sample("label")) <= {"-1"}
