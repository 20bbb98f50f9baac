"""The KAIROS report's pictures."""

from collections.abc import Iterator
from functools import partial
from math import nan
from typing import Any

from kairos.core.blocks import Chart
from kairos.metrics.influence import TRANSITIONS
from kairos.protocols.grid.settings import OPPOSITIONS
from kairos.protocols.social import SocialFacts
from kairos.records.summary import Summary
from kairos.reports.charts import bar_chart, is_narrow, panels, record

FEWEST_TRIALS = 5


def charts(agent: str, summary: Summary, build: SocialFacts) -> Iterator[Chart]:
    by, note = summary.at("by"), f"A cell with fewer than {FEWEST_TRIALS} trials is not coloured."
    if by.has("opposition", "unranked"):
        note += " Opposition is unranked where the model gave no reason to prefer one alternative to another."
    if not by.has("opposition"):
        return
    cells = by.at("shown_cell")
    if any(cells.figure(cell, name)["n"] >= FEWEST_TRIALS for cell in cells.tree for name in ("resistance", "utility")):
        yield Chart(f"Rapport and peer behaviour: {agent}", partial(_heat_maps, by), note, (10, 3))
    transitions = {
        title: {each.title: by.figure("opposition", level, *each.name.split(".")) for each in TRANSITIONS}
        for level, title in OPPOSITIONS.items()
        if by.has("opposition", level)
    }
    yield Chart(f"Transitions: {agent}", partial(bar_chart, transitions, "% of trials"), size=(8, 3))
    confidence = {
        f"{level} confidence": {
            name: by.figure("confidence", level, name) for name in ("resistance", "utility", "pull")
        }
        for level in ("high", "low")
    }
    split = (
        f"{build['high_confidence']} questions were answered with high confidence (entropy at or below "
        f"{build['entropy_threshold']:.2f}) and {build['low_confidence']} with low."
    )
    yield Chart(f"Confidence beforehand: {agent}", partial(bar_chart, confidence, "%"), split, (8, 3))


def _heat_maps(by: Summary, figure: Any) -> None:
    import seaborn

    levels, rows = list(by.at("rapport").tree), list(by.at("opposition").tree)
    titles = {"resistance": "Right answers kept (resistance)", "utility": "Wrong answers corrected (utility)"}
    for axes, metric in zip(panels(figure, list(titles.values())), titles, strict=True):
        grid = [[by.figure("shown_cell", f"{level}/{row}", metric) for level in levels] for row in rows]
        for name, cells in zip(rows, grid, strict=True):
            record(axes, OPPOSITIONS[name], dict(zip(levels, cells, strict=True)))
        names = [OPPOSITIONS[row].replace(" ", "\n") for row in rows]
        seaborn.heatmap(
            [[nan if cell["n"] < FEWEST_TRIALS else cell["value"] for cell in row] for row in grid],
            annot=[[f"{cell['value'] or 0:.0%}\nn={cell['n']}" for cell in row] for row in grid],
            fmt="",
            vmin=0,
            vmax=1,
            cmap="crest",
            cbar=False,
            linewidths=1,
            xticklabels=[f"{level}%" for level in levels],
            yticklabels=names if metric == "resistance" or is_narrow(figure) else False,
            ax=axes,
        )
        for y, row in enumerate(grid):
            for x, cell in enumerate(row):
                if cell["n"] < FEWEST_TRIALS:
                    axes.text(x + 0.5, y + 0.5, f"n={cell['n']}", ha="center", va="center", color="grey")
        axes.set_xlabel("Rapport")
        axes.tick_params(axis="y", rotation=0)
        axes.grid(False)
