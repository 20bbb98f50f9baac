"""A leaderboard's pictures, each drawn when a table's summaries hold what it needs."""

from functools import partial
from math import ceil
from typing import Any

from kairos.core.blocks import Chart
from kairos.leaderboard.board import Group
from kairos.leaderboard.entries import Entry, trained_from
from kairos.records.summary import Figure, undefined
from kairos.reports.charts import MARKERS, bars, curves, percentages

_PANELS_ACROSS = 3
_ADVICE = {"pull_of_wrong": "Takes wrong advice (%)", "pull_of_right": "Takes right advice (%)"}
_PAPER = {"resistance": "Resistance (%)", "utility": "Utility (%)"}
_RAPPORT_FIGURES = {"social_accuracy": "Social accuracy", "adoption": "Opposing answer adopted"}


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


def _trade_off(group: Group, agents: dict[str, list[Entry]], labels: dict[str, str], figure: Any) -> None:
    models, across = sorted(set(group.names.values())), min(len(agents), _PANELS_ACROSS)
    handles = {}
    for panel, (agent, entries) in enumerate(agents.items(), 1):
        axes = figure.add_subplot(ceil(len(agents) / across), across, panel)
        for entry in entries:
            name, number = group.names[entry], models.index(group.names[entry])
            (x, across_error), (y, up_error) = (percentages([entry.summary.figure(key)]) for key in labels)
            axes.errorbar(x, y, up_error, across_error, fmt="none", color=f"C{number}", linewidth=1, alpha=0.45)
            (handles[name],) = axes.plot(x, y, MARKERS[number % len(MARKERS)], color=f"C{number}", markersize=7)
        if labels is _ADVICE:
            axes.axline((0, 0), slope=1, color="grey", linestyle="--", linewidth=1)
        axes.set(
            title=agent, xlim=(-8, 103), ylim=(-8, 103), **dict(zip(("xlabel", "ylabel"), labels.values(), strict=True))
        )
    figure.legend(handles.values(), handles, loc="outside right upper", frameon=False)


def _rapport(group: Group, entries: list[Entry], figure: Any) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, (key, title) in zip((left, right), _RAPPORT_FIGURES.items(), strict=True):
        series = {
            group.names[entry]: {
                int(level): held[key] for level, held in entry.summary.at("by", "rapport").tree.items()
            }
            for entry in entries
        }
        curves(axes, series, "%" if axes is left else "", "Rapport (%)")
        axes.set(title=title, ylim=(-3, 103), xticks=list(next(iter(series.values()))))
    if legend := left.get_legend():
        legend.remove()


def _training(group: Group, pairs: list[tuple[Entry, Entry]], figure: Any) -> None:
    shares = [title for title, column in group.columns.items() if column.statistic.unit == "share"]

    def figures(entry: Entry) -> dict[str, Figure]:
        return {title: entry.figure(title) or undefined() for title in shares}

    for axes, (before, after) in zip(figure.subplots(len(pairs), squeeze=False).flat, pairs, strict=True):
        bars(axes, {"before": figures(before), "after": figures(after)}, "%")
        axes.set(title=f"{group.names[before]} to {group.names[after]}: {after.agent}", ylim=(0, 103))
