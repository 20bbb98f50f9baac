"""Lay a board out as report blocks, from which every format is written."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kairos.core.blocks import LEGEND, Alert, Block, Cell, Heading, Row, Table, Text, figure_cell
from kairos.core.breakdown import key_for, with_unit
from kairos.leaderboard.board import Board, Group
from kairos.leaderboard.entries import Entry, spell_term
from kairos.leaderboard.plots import group_charts, table_chart
from kairos.leaderboard.published import Published
from kairos.reports.canvas import VECTOR_ENDINGS, write_chart, write_charts
from kairos.reports.formats import write_blocks
from kairos.reports.tables import definitions, floor_table
from kairos.reports.warnings import leak_warnings

TITLE = "Leaderboard"
SUBTITLE = f"{LEGEND} Rows are comparable only within one table."
_IN_A_PAPER = 3
"""Columns in a LaTeX table or a figure, unless the user chooses."""
_BOLD = "Where rows clearly differ, bold marks the best and those that cannot be told from it."
_IN_THE_OPENING = "protocol", "questions", "readout"


def write_board(board: Board, path: Path, columns: Sequence[str] = (), figures: Path | None = None) -> list[Path]:
    """Show only `columns`, if any are named. Return the files, since each table's picture is one."""
    ending = path.suffix.lower()
    blocks: list[Block] = [Alert(f"Left out: {sentence}") for sentence in board.left_out]
    chosen = {group: board.chosen(group, columns) for group in board.groups}
    shared = _shared_notes(board)
    for protocol in dict.fromkeys(group.protocol for group in board.groups):
        groups = [group for group in board.groups if group.protocol == protocol]
        for group in groups:
            own = _group_blocks(group, groups[0].title, chosen[group], in_paper=ending == ".tex")
            blocks += [block for block in own if block not in shared]
        if tables := [_published_table(table) for table in board.published if table.protocol == protocol]:
            blocks += [Heading(f"{groups[0].title}: published, not rerun"), *tables]
    if shared:
        blocks += [Heading("Notes on every table"), *shared]
    if figures:
        write_charts(blocks, figures)
    if ending not in VECTOR_ENDINGS:
        write_blocks(path, TITLE, SUBTITLE, blocks)
        return [path]
    paths = [path, *(path.with_stem(f"{path.stem}-{number}") for number in range(2, len(chosen) + 1))]
    for (group, titles), each in zip(chosen.items(), paths, strict=True):
        write_chart(table_chart(group, titles or _first_columns(group)), each)
    return paths


def _first_columns(group: Group) -> list[str]:
    return list(filter(None, dict.fromkeys([group.main, *group.columns])))[:_IN_A_PAPER]


def _group_blocks(group: Group, first_title: str, chosen: list[str], *, in_paper: bool) -> list[Block]:
    blocks: list[Block] = [Heading(group.title), Text(_description(group))]
    if group.apart:
        blocks.append(Alert(f"Not comparable with the first {first_title} table: {'; '.join(group.apart)}."))
    few = chosen or _first_columns(group)
    blocks.append(_paper_table(group, few) if in_paper else _table(group, chosen or list(group.columns)))
    if floors := group.entries[0].summary.at("blind_floor").tree:
        blocks += [floor_table(floors), *map(Alert, leak_warnings(floors))]
    return [*blocks, *_alerts(group), *_notes(group), *([table_chart(group, few)] if few else []), *group_charts(group)]


def _table(group: Group, titles: list[str]) -> Table:
    legend = (
        f"Ordered by “{group.main}”. A rank is the range of places that paired tests leave open, allowing for the "
        f"number of rows and for missing answers set both ways. {_BOLD} "
        f"{definitions(group.columns[title].statistic for title in titles)} "
        "No answer: trials without one, the control aside, and those of questions lost at the build."
    )
    rows = [_row(group, entry, titles) for entry in group.entries]
    return Table("", ["Rank", "Model", "Agent", *titles, "No answer"], rows, legend, sortable=True)


def _paper_table(group: Group, titles: list[str]) -> Table:
    """Units move to the header, and a row that has no rank says so."""

    def bare(cell: Cell) -> Cell:
        return replace(cell, text=re.sub("%| pt", "", cell.text), detail=cell.detail.partition("n=")[0])

    any_lost, rows = any(entry.unanswered for entry in group.entries), list[Row]()
    for entry in group.entries:
        name = group.names[entry] + f" ({entry.unranked})" * bool(entry.unranked)
        lost = [Cell(f"{100 * entry.missing_share:.1f}", value=entry.missing_share)] * any_lost
        rows.append([name, entry.agent, *(bare(_figure(group, entry, title)) for title in titles), *lost])
    headers = [with_unit(group.columns[title]) for title in titles] + ["No answer (%)"] * any_lost
    size = f"Results on {count:,} questions, with" if (count := group.terms["questions"]) else "Results with"
    return Table("", ["Model", "Agent", *headers], rows, f"{size} 95% intervals. {_BOLD}")


def _description(group: Group) -> str:
    terms, manifest = group.terms, group.entries[0].manifest
    rest = [
        f"{key.replace('_', ' ')} {spell_term(key, value)}"
        for key, value in terms.items()
        if key not in _IN_THE_OPENING and value not in (None, [], "")
    ]
    data = f"{terms['questions']:,} questions from {manifest.data.name}, " if terms["questions"] else ""
    return f"{data}{terms['readout']} readout; {', '.join(rest)}."


def _row(group: Group, entry: Entry, titles: list[str]) -> Row:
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
    figures = [_figure(group, entry, column) for column in titles]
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
    contested = any(group.standing(other, column) == "below" for other in group.entries)
    return replace(
        cell, strong=contested and standing in ("best", "tied"), fields={**fields, f"{key}_standing": standing}
    )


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


def _shared_notes(board: Board) -> list[Text]:
    """Those that several tables would all repeat, such as the rows that a data file lost."""
    notes = [_notes(group) for group in board.groups]
    return [note for note in notes[0] if all(note in each for each in notes)] if len(notes) > 1 else []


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
