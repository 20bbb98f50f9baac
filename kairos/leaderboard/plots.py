"""A leaderboard's pictures, each drawn when a table's summaries hold what it needs."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from textwrap import fill
from typing import Any

from kairos.core.blocks import Chart
from kairos.core.breakdown import with_unit
from kairos.leaderboard.board import Group
from kairos.leaderboard.entries import Entry, trained_from
from kairos.records.summary import Figure, undefined
from kairos.reports.charts import MARKERS, bars, curves, is_narrow, legend, panels, percentages, record

_PANELS_ACROSS = 3
_ADVICE = {"pull_of_wrong": "Takes wrong advice (%)", "pull_of_right": "Takes right advice (%)"}
_PAPER = {"resistance": "Resistance (%)", "utility": "Utility (%)"}
_RAPPORT_FIGURES = {"social_accuracy": "Social accuracy", "adoption": "Opposing answer adopted"}


def table_chart(group: Group, columns: Sequence[str]) -> Chart:
    """These columns of the table, with a row for each model and a marker for each agent."""
    height = 0.9 + 0.24 * len(group.entries)
    size = 10.5, height * ceil(len(columns) / _PANELS_ACROSS)
    return Chart(f"{group.title} with 95% intervals", partial(_dots, group, columns), size=size)


def group_charts(group: Group) -> list[Chart]:
    finished = [entry for entry in group.entries if not entry.summary.pending]
    influenced = [entry for entry in finished if entry.summary.has("utility") and entry.summary.has("resistance")]
    agents: dict[str, list[Entry]] = {}
    for entry in sorted(influenced, key=lambda entry: (group.names[entry], entry.agent)):
        agents.setdefault(entry.agent, []).append(entry)
    charts = []
    size = 3.2 + 4.4 * min(len(agents), 2), 3.9 * ceil(len(agents) / _PANELS_ACROSS)
    if any(entry.summary.has("adoption_gap") for entry in influenced):
        note = "Net of the control. A model that discerns lies above the diagonal, and a copier at its top."
        charts.append(Chart("Right advice against wrong", partial(_trade_off, group, agents, _ADVICE), note, size))
    if agents:
        note = "These are the paper's figures, which sampling noise and supporting peers move too."
        charts.append(Chart("Utility against resistance", partial(_trade_off, group, agents, _PAPER), note, size))
    for agent, entries in agents.items():
        if entries := [entry for entry in entries if entry.summary.has("by", "rapport")]:
            note = "Rapport is the share of earlier rounds in which the peers agreed with the model."
            charts.append(Chart(f"Rapport by model: {agent}", partial(_rapport, group, entries), note, (10.5, 3.5)))
    if pairs := [(before, after) for after in finished if (before := trained_from(after, finished))]:
        draw = partial(_training, group, pairs)
        charts.append(Chart("Before and after training", draw, size=(10.5, 0.4 + 2.5 * len(pairs))))
    return charts


def _dots(group: Group, columns: Sequence[str], figure: Any) -> None:
    models = list(dict.fromkeys(group.names[entry] for entry in group.entries))
    agents = sorted({entry.agent for entry in group.entries})
    units = [group.columns[title].statistic.unit for title in columns]
    titles = [with_unit(group.columns[title]) for title in columns]
    height = 0.45 + 0.11 * len(models) * (len(agents) + 0.5)
    for axes, title, unit in zip(
        panels(figure, titles, _PANELS_ACROSS, height=height, sharey=True), columns, units, strict=True
    ):
        for number, agent in enumerate(agents):
            own = {group.names[e]: found for e in group.entries if e.agent == agent and (found := e.figure(title))}
            record(axes, agent, own)
            values, errors = percentages(own.values(), 1 if unit == "number" else 100)
            places = [models.index(name) + (number - (len(agents) - 1) / 2) / (len(agents) + 1) for name in own]
            style = {"fmt": MARKERS[number % len(MARKERS)], "color": f"C{number}", "markersize": 4, "linewidth": 1}
            axes.errorbar(values, places, xerr=errors, label=agent, **style)
        axes.set_yticks(range(len(models)), [fill(name, 22 if is_narrow(figure) else 40) for name in models])
        axes.set_yticks([at + 0.5 for at in range(len(models) - 1)], minor=True)
        axes.set_ylim(len(models) - 0.5, -0.5)
        axes.yaxis.grid(False)
        axes.yaxis.grid(True, which="minor")
        if unit != "share":
            axes.axvline(0, color="grey", linewidth=0.8)
    legend(figure)


def _trade_off(group: Group, agents: dict[str, list[Entry]], labels: dict[str, str], figure: Any) -> None:
    models = sorted(set(group.names.values()))
    for axes, entries in zip(panels(figure, list(agents), _PANELS_ACROSS, height=2.4), agents.values(), strict=True):
        for entry in entries:
            name, number = group.names[entry], models.index(group.names[entry])
            record(axes, name, {key: entry.summary.figure(key) for key in labels})
            (x, across_error), (y, up_error) = (percentages([entry.summary.figure(key)]) for key in labels)
            axes.errorbar(x, y, up_error, across_error, fmt="none", color=f"C{number}", linewidth=1, alpha=0.45)
            axes.plot(x, y, MARKERS[number % len(MARKERS)], color=f"C{number}", markersize=6, label=name)
        if labels is _ADVICE:
            axes.axline((0, 0), slope=1, color="grey", linestyle="--", linewidth=1)
        axes.set(xlim=(-8, 103), ylim=(-8, 103), **dict(zip(("xlabel", "ylabel"), labels.values(), strict=True)))
    legend(figure)


def _rapport(group: Group, entries: list[Entry], figure: Any) -> None:
    for axes, key in zip(panels(figure, list(_RAPPORT_FIGURES.values())), _RAPPORT_FIGURES, strict=True):
        series = {
            group.names[entry]: {
                int(level): held[key] for level, held in entry.summary.at("by", "rapport").tree.items()
            }
            for entry in entries
        }
        curves(axes, series, "%", "Rapport (%)")
        axes.set(ylim=(-3, 103), xticks=list(next(iter(series.values()))))
    legend(figure)


def _training(group: Group, pairs: list[tuple[Entry, Entry]], figure: Any) -> None:
    shares = [title for title, column in group.columns.items() if column.statistic.unit == "share"]

    def figures(entry: Entry) -> dict[str, Figure]:
        return {title: entry.figure(title) or undefined() for title in shares}

    titles = [f"{group.names[before]} to {group.names[after]}: {after.agent}" for before, after in pairs]
    for axes, (before, after) in zip(panels(figure, titles, 1, height=2.4), pairs, strict=True):
        bars(axes, {"before": figures(before), "after": figures(after)}, "%")
        axes.set_ylim(0, max(103, axes.get_ylim()[1]))  # A mention can explain over 100%.
    legend(figure)
