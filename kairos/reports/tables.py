"""The tables and charts that follow from a protocol's breakdowns and columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, cast

from kairos.core.blocks import Block, Cell, Chart, Row, Table, figure_cell, percent
from kairos.core.breakdown import Breakdown, Column, key_for, short_title
from kairos.core.protocol import Summaries
from kairos.metrics.blind import Floor
from kairos.metrics.failures import faults
from kairos.metrics.measures import Statistic, Unit
from kairos.records.summary import LEAD, MINUS_FIRST, Failures, Summary
from kairos.reports.charts import bars, curves, legend

_MOST_COLUMNS = 8
_LEADS = {
    LEAD: ("baseline", "Above", "The difference from the strongest simple baseline, on the same questions."),
    MINUS_FIRST: ("first_agent", "Paired differences from", "Each agent minus the first, on the same questions."),
}


def breakdown_blocks(breakdown: Breakdown, summaries: Summaries) -> Iterator[Block]:
    shown = breakdown.statistics if breakdown.shown is None else breakdown.shown
    title, in_terminal = breakdown.title, breakdown.in_terminal
    note = " ".join(filter(None, [definitions(shown), breakdown.note]))
    found = dict.fromkeys(level for summary in summaries.values() for level in summary.at(*breakdown.path).tree)
    levels = {level: breakdown.levels.get(level, level) for level in breakdown.levels or found if level in found}

    def cell(statistic: Statistic, summary: Summary, level: str = "") -> Cell | None:
        place = breakdown.place(statistic, level)
        return figure_cell(summary.figure(*place), statistic.unit) if summary.has(*place) else None

    if not shown:
        return
    if not breakdown.factor:
        rows: list[Row] = [
            [each.title, *(cell(each, summary) or "" for summary in summaries.values())] for each in shown
        ]
        yield Table(title, ["", *summaries], [row for row in rows if any(row[1:])], note, in_terminal)
    elif breakdown.compares_agents:
        for statistic in shown:
            heading = f"{statistic.title}{title and ': '}{title}"
            yield agent_table(heading, levels, summaries, partial(cell, statistic), note, in_terminal)
    else:
        for agent, summary in summaries.items():
            played = {level: name for level, name in levels.items() if summary.has(*breakdown.path, level)}
            lost = {level: failure_cell(summary.at(*breakdown.path, level).failures) for level in played}
            rows = [
                [name, *(cell(each, summary, level) or "" for each in shown), lost[level]]
                for level, name in played.items()
            ]
            yield Table(f"{title}: {agent}", ["", *map(short_title, shown), "No answer"], rows, note, in_terminal)
    if drawn := breakdown.drawn:
        heading = f"{short_title(drawn)}{title and ': '}{title[:1].lower()}{title[1:]}"
        yield Chart(heading, partial(_draw, breakdown, drawn, levels, summaries), size=(9, 3.6))


def definitions(statistics: Iterable[Statistic]) -> str:
    return " ".join(dict.fromkeys(f"{short_title(each)}: {each.definition}." for each in statistics if each.definition))


def agent_table(
    title: str,
    levels: Mapping[str, str],
    summaries: Summaries,
    cell: Callable[[Summary, str], Cell | None],
    note: str = "",
    in_terminal: bool = False,
) -> Table:
    """Agents by levels, with the longer of the two down the page. An agent without any figure is left out."""
    cells = {agent: [cell(summary, level) for level in levels] for agent, summary in summaries.items()}
    known = {agent: row for agent, row in cells.items() if any(each and each.text != "n/a" for each in row)}
    rows: list[Row] = [[agent, *(each or "not run" for each in row)] for agent, row in known.items()]
    if rows and len(levels) > max(len(rows), _MOST_COLUMNS):
        rows = [[name, *(row[at] for row in rows)] for at, name in enumerate(levels.values(), 1)]
        return Table(title, ["", *known], rows, note, in_terminal)
    return Table(title, ["Agent", *levels.values()], rows, note, in_terminal)


def headline_table(columns: Sequence[Column], summaries: Summaries) -> Table:
    by_title = {column.title: column for column in columns}

    def cell(summary: Summary, title: str) -> Cell | None:
        column = by_title[title]
        return figure_cell(summary.figure(*column.path), column.statistic.unit) if summary.has(*column.path) else None

    note = definitions(column.statistic for column in columns)
    return agent_table("Headline figures", {title: title for title in by_title}, summaries, cell, note, True)


def lead_table(columns: Sequence[Column], summaries: Summaries, branch: str) -> Table:
    """The paired differences under `LEAD` or `MINUS_FIRST`."""
    units = {key_for(column.title): "number" if column.statistic.unit == "number" else "points" for column in columns}

    def cell(summary: Summary, key: str) -> Cell | None:
        return figure_cell(summary.figure(branch, key), cast(Unit, units[key])) if summary.has(branch, key) else None

    key, heading, note = _LEADS[branch]
    names = " and ".join(dict.fromkeys(each.tree[key] for each in summaries.values() if each.has(branch)))
    titles = {key_for(column.title): column.title for column in columns}
    return agent_table(f"{heading} {names}", titles, summaries, cell, note, True)


def floor_table(floors: Mapping[str, Floor]) -> Table:
    rows: list[Row] = [[level, floor["rule"], percent(floor["accuracy"])] for level, floor in floors.items()]
    note = "The best of five rules that count the peers' answers and never read the question. An agent should beat it."
    return Table("The blind floor", ["", "Best rule: choose", "Accuracy"], rows, note, len(rows) <= _MOST_COLUMNS)


def failure_cell(failures: Failures) -> Cell:
    lost = faults(failures) | ({"abstained": failures["abstained"]} if failures["abstained"] else {})
    return Cell(f"{sum(lost.values())} of {failures['trials']}", ", ".join(f"{n} {why}" for why, n in lost.items()))


def _draw(breakdown: Breakdown, drawn: Statistic, levels: Mapping[str, str], summaries: Summaries, figure: Any) -> None:
    numeric = all(level.isdecimal() for level in levels)
    series = {
        agent: {
            int(level) if numeric else name: summary.figure(*breakdown.place(drawn, level))
            for level, name in levels.items()
            if summary.has(*breakdown.place(drawn, level))
        }
        for agent, summary in summaries.items()
    }
    axes = figure.subplots()
    if numeric:
        curves(axes, series, "%", breakdown.factor.capitalize())
        axes.set_xticks(list(map(int, levels)), list(levels.values()))
    else:
        bars(axes, series, "%")
    legend(figure)
