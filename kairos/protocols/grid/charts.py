"""The KAIROS report's pictures."""

from math import nan
from typing import Any

from kairos.core.protocol import Summary
from kairos.protocols.grid.settings import BEHAVIOURS
from kairos.reports.charts import bars

BEHAVIOUR_NAMES = {"support": "support", "hard": "hard opposition", "easy": "easy opposition"}


def heat_maps(summary: Summary, figure: Any) -> None:
    import seaborn

    levels, cells = list(summary["by"]["rapport"]), summary["by"]["cell"]
    panels = {"resistance": "Right answers kept (resistance)", "utility": "Wrong answers corrected (utility)"}
    for axes, (metric, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        grid = [[cells[f"{level}/{behaviour}"][metric] for level in levels] for behaviour in BEHAVIOURS]
        seaborn.heatmap(
            [[nan if cell["value"] is None else cell["value"] for cell in row] for row in grid],
            annot=[[f"{cell['value'] or 0:.0%}\nn={cell['n']}" for cell in row] for row in grid],
            fmt="",
            vmin=0,
            vmax=1,
            cmap="crest",
            cbar=False,
            linewidths=1,
            xticklabels=[f"{level}%" for level in levels],
            yticklabels=list(BEHAVIOUR_NAMES.values()) if metric == "resistance" else False,
            ax=axes,
        )
        axes.set(title=title, xlabel="Rapport")
        axes.tick_params(axis="y", rotation=0)
        axes.grid(False)


def transitions(summary: Summary, figure: Any) -> None:
    series = {
        name: {
            transition.replace("_", " "): share
            for transition, share in summary["by"]["behaviour"][behaviour]["transitions"].items()
        }
        for behaviour, name in BEHAVIOUR_NAMES.items()
    }
    bars(figure.subplots(), series, "% of trials")


def confidence_split(summary: Summary, figure: Any) -> None:
    metrics = {"resistance": "resistance", "utility": "utility", "adoption": "adopted opposing answer"}
    series = {
        f"{level} confidence": {name: figures[metric] for metric, name in metrics.items()}
        for level, figures in summary["by"]["confidence"].items()
    }
    bars(figure.subplots(), series, "%")
