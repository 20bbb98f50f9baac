"""Lay a board out as report blocks, from which every format is written."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from kairos.core.blocks import LEGEND, Alert, Block, Cell, Heading, Row, Table, Text, figure_cell
from kairos.core.breakdown import key_for
from kairos.leaderboard.board import Board, Group
from kairos.leaderboard.entries import Entry, spell_term
from kairos.leaderboard.plots import group_charts
from kairos.leaderboard.published import Published
from kairos.reports.formats import write_blocks
from kairos.reports.tables import definitions, floor_table
from kairos.reports.warnings import leak_warnings

TITLE = "Leaderboard"
SUBTITLE = f"{LEGEND} Rows are comparable only within one table."
TIE = "†"
_IN_THE_OPENING = "protocol", "questions", "readout"


def write_board(board: Board, path: Path) -> None:
    blocks: list[Block] = [Alert(f"Left out: {sentence}") for sentence in board.left_out]
    for protocol in dict.fromkeys(group.protocol for group in board.groups):
        groups = [group for group in board.groups if group.protocol == protocol]
        for group in groups:
            blocks += _group_blocks(group, groups[0].title)
        if tables := [_published_table(table) for table in board.published if table.protocol == protocol]:
            blocks += [Heading(f"{groups[0].title}: published, not rerun"), *tables]
    write_blocks(path, TITLE, SUBTITLE, blocks)


def _group_blocks(group: Group, first_title: str) -> list[Block]:
    blocks: list[Block] = [Heading(group.title), Text(_description(group))]
    if group.apart:
        blocks.append(Alert(f"Not comparable with the first {first_title} table: {'; '.join(group.apart)}."))
    legend = (
        f"Ordered by “{group.main}”. A rank is the range of places that paired tests leave open, allowing for the "
        "number of rows and for missing answers set both ways. Bold is a column's best value, and "
        f"{TIE} marks those that cannot be told from it. "
        f"{definitions(column.statistic for column in group.columns.values())} "
        "No answer: trials without one, the control aside, and those of questions lost at the build."
    )
    columns = ["Rank", "Model", "Agent", *group.columns, "No answer"]
    rows = [_row(group, entry) for entry in group.entries]
    blocks.append(Table("", columns, rows, legend, sortable=True))
    if floors := group.entries[0].summary.at("blind_floor").tree:
        blocks += [floor_table(floors), *map(Alert, leak_warnings(floors))]
    return [*blocks, *_alerts(group), *_notes(group), *group_charts(group)]


def _description(group: Group) -> str:
    terms, manifest = group.terms, group.entries[0].manifest
    rest = [
        f"{key.replace('_', ' ')} {spell_term(key, value)}"
        for key, value in terms.items()
        if key not in _IN_THE_OPENING and value not in (None, [])
    ]
    data = f"{terms['questions']:,} questions from {manifest.data.name}, " if terms["questions"] else ""
    return f"{data}{terms['readout']} readout; {', '.join(rest)}."


def _row(group: Group, entry: Entry) -> Row:
    rank = group.rank(entry)
    place = "–".join(map(str, dict.fromkeys(rank))) if rank else entry.unranked or "unranked"
    fields = {
        "table": group.title,
        "origin": "measured",
        "protocol": group.protocol,
        "model": group.names[entry],
        "agent": entry.agent,
        "rank": rank and rank[0],
        "rank_worst": rank and rank[1],
        "data": entry.manifest.data.name,
        "data_hash": group.terms["data hash"],
        "readout": group.terms["readout"],
        "differs_from_first_table": "; ".join(group.apart),
        "warnings": " ".join(entry.warnings()),
        "notes": " ".join(entry.manifest.notes),
    }
    lost, trials = entry.unanswered, entry.trials
    others = {"abstained": entry.abstained, "pending": entry.summary.pending}
    besides = "".join(f", {count} {status}" for status, count in others.items() if count)
    share, counts = lost / trials if trials else None, {"trials": trials, "no_answer": lost, **others}
    unanswered = Cell("n/a" if share is None else f"{share:.1%}", f"{lost} of {trials}{besides}", share, fields=counts)
    figures = [_figure(group, entry, column) for column in group.columns]
    return [Cell(place, value=rank and sum(rank), fields=fields), group.names[entry], entry.agent, *figures, unanswered]


def _figure(group: Group, entry: Entry, column: str) -> Cell:
    if (figure := entry.figure(column)) is None:
        return Cell("not run")
    cell, standing, key = (
        figure_cell(figure, group.columns[column].statistic.unit),
        group.standing(entry, column),
        key_for(column),
    )
    fields = {key: figure["value"], f"{key}_low": figure["low"], f"{key}_high": figure["high"], f"{key}_n": figure["n"]}
    text = f"{cell.text} {TIE}" if standing == "tied" else cell.text
    return replace(cell, text=text, strong=standing == "best", fields={**fields, f"{key}_standing": standing})


def _alerts(group: Group) -> list[Alert]:
    texts = (f"{group.names[entry]}. {warning}" for entry in group.entries for warning in entry.warnings())
    return [Alert(text) for text in dict.fromkeys(texts)]


def _notes(group: Group) -> list[Text]:
    """Pass on the runs' notes. They say, for instance, that a server refused the temperature that was asked for."""
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    for entry in group.entries:
        warned = entry.warnings()
        for note in (note for note in entry.manifest.notes if note not in warned):
            holders[note][group.names[entry]] = None
    everyone = set(group.names.values())
    return [Text(note if everyone == set(names) else f"{', '.join(names)}: {note}") for note, names in holders.items()]


def _published_table(table: Published) -> Table:
    def cell(column: str, value: float | None) -> Cell:
        if value is None:
            return Cell("not listed")
        digits = 1 if round(value, 1) == value else 2
        text = f"{value:+.{digits}f}" if column in table.signed else f"{value:.{digits}f}%"
        return Cell(text, value=value, fields={key_for(column): round(value / 100, 6)})

    origin = {"table": table.title, "origin": table.mark, "protocol": table.protocol, "notes": table.source}
    rows: list[Row] = [
        [
            Cell(model, fields={**origin, "model": model, "agent": method}),
            method,
            *map(cell, table.columns, values),
            table.mark,
        ]
        for model, method, values in table.rows
    ]
    note = f"Source: {table.source}. {table.note} These rows are not comparable with the measured ones."
    return Table(table.title, ["Model", table.rows_differ_in, *table.columns, "Origin"], rows, note, sortable=True)
