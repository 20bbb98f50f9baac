"""Turn a table in a source's layout into questions."""

from collections.abc import Iterator
from dataclasses import replace

from kairos.errors import KairosError, unknown_name
from kairos.questions.checks import ParsedTable, check_latex, is_private
from kairos.questions.files.tables import NoQuestionsError, Row, Table, plain_name
from kairos.questions.files.values import BadRowError
from kairos.questions.labels import is_labelled, without_labels
from kairos.questions.sources.base import Source
from kairos.questions.sources.catalog import Selection
from kairos.questions.sources.knowledge import MMLU_SUBJECTS
from kairos.records.questions import Question

# How indexing fails in a nested value of the wrong shape.
_WRONG_SHAPE = (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError)
_CHECKED_ROWS = 200


def read_source_table(table: Table, source: Source, *, skip_bad_rows: bool, subset: str | None = None) -> ParsedTable:
    """Skip the rows that the source's authors left malformed, but not damage to the file itself."""
    topic = subset or subset_of(table, source)

    def parse(row: Row) -> Question:
        try:
            question = source.parse(row)
        except _WRONG_SHAPE:
            raise BadRowError(f"its fields are not shaped like {source.name}'s") from None
        extra = {"topic": topic} | question.extra if topic else question.extra
        if question.source == "file":
            question = replace(question, source=source.name, category=source.category)
        if labelled:
            question = replace(question, options=without_labels(question.options, habit=True))
        return replace(question, private=source.private or is_private(row), extra=extra)

    def read() -> ParsedTable:
        reading = ParsedTable(table)
        for row in table.rows:
            for part in _unnested(row, source):
                reading.add(part, parse)
        return reading

    labelled = False
    reading = read()
    # A user's own file may have a source's columns. The few oddities of the published rows are left as they are.
    if labelled := sum(is_labelled(question.options) for question in reading.questions) > len(reading.questions) / 2:
        reading = read()
    if not skip_bad_rows:
        _refuse_lost_latex(table)
    if damage := [(row.number, row.fault) for row in table.rows if row.fault and not skip_bad_rows]:
        raise replace(reading, faults=damage).refusal()
    if not reading.questions:
        reason = f" ({table.unit} {reading.faults[0][0]}: {reading.faults[0][1]})" if reading.faults else ""
        raise NoQuestionsError(
            f"{table.label} has the columns of {source.name}, but no usable row{reason}. "
            "Use a split whose answers are published, with its labels file beside it if it has one. "
            "If the questions are your own, say so with --columns."
        )
    if source.private:
        table.notes.append(f"{table.label} has the columns of {source.name}, so its text stays out of reports.")
    return reading


def _refuse_lost_latex(table: Table) -> None:
    rows, faults = table.rows[:_CHECKED_ROWS], []
    for row in rows:
        try:
            check_latex(*(cell for cell in row.cells.values() if not isinstance(cell, str) or len(cell) < 10_000))
        except BadRowError as error:
            faults.append((row.number, str(error)))
    if len(faults) > len(rows) / 20:
        raise KairosError(f"{table.label}, {table.unit} {faults[0][0]}: {faults[0][1]}.")


def subset_of(table: Table, source: Source) -> str | None:
    subsets = MMLU_SUBJECTS if source.name == "mmlu" else source.subsets
    return max(filter(table.mentions, sorted(subsets)), key=len, default=None)


def keep_topics(questions: list[Question], selection: Selection) -> list[Question]:
    if not selection.subsets:
        return questions
    topics = {plain_name(topic): topic for question in questions if (topic := question.extra.get("topic"))}
    for subset in selection.subsets:
        if plain_name(subset) not in topics and subset not in selection.source.subsets:
            if not topics:
                raise KairosError(f"{selection.source.name} has no subsets, so leave ':{subset}' out.")
            raise unknown_name(
                f"subset of {selection.source.name}", subset, {*topics.values(), *selection.source.subsets}
            )
    wanted = set(map(plain_name, selection.subsets))
    return [question for question in questions if plain_name(question.extra.get("topic", "")) in wanted]


def _unnested(row: Row, source: Source) -> Iterator[Row]:
    if source.unnest is None or row.fault:
        yield row
        return
    try:
        yield from [Row.of(row.number, record.items()) for record in source.unnest(row)]
    except (BadRowError, *_WRONG_SHAPE):
        yield Row(row.number, {}, f"its fields are not shaped like {source.name}'s")
