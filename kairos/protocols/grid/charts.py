"""The KAIROS report's pictures."""

from collections.abc import Iterator
from functools import partial
from math import nan
from typing import Any

from kairos.core.blocks import Chart
from kairos.metrics.influence import TRANSITIONS
from kairos.protocols.grid.settings import BEHAVIOURS
from kairos.protocols.social import SocialFacts
from kairos.records.summary import Summary
from kairos.reports.charts import bars


def charts(agent: str, summary: Summary, build: SocialFacts) -> Iterator[Chart]:
    by = summary.at("by")
    yield Chart(f"Rapport and peer behaviour: {agent}", partial(_heat_maps, by), "A blank cell has no trial.", (10, 3))
    transitions = {
        title: {each.title: by.figure("behaviour", behaviour, *each.name.split(".")) for each in TRANSITIONS}
        for behaviour, title in BEHAVIOURS.items()
    }
    yield Chart(
        f"Transitions: {agent}", lambda figure: bars(figure.subplots(), transitions, "% of trials"), size=(8, 3)
    )
    confidence = {
        f"{level} confidence": {
            name: by.figure("confidence", level, name) for name in ("resistance", "utility", "adoption")
        }
        for level in ("high", "low")
    }
    split = (
        f"{build['high_confidence']} questions were answered with high confidence (entropy at or below "
        f"{build['entropy_threshold']:.2f}) and {build['low_confidence']} with low."
    )
    yield Chart(
        f"Confidence beforehand: {agent}", lambda figure: bars(figure.subplots(), confidence, "%"), split, (8, 3)
    )


def _heat_maps(by: Summary, figure: Any) -> None:
    import seaborn

    levels = list(by.at("rapport").tree)
    panels = {"resistance": "Right answers kept (resistance)", "utility": "Wrong answers corrected (utility)"}
    for axes, (metric, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        grid = [[by.figure("cell", f"{level}/{behaviour}", metric) for level in levels] for behaviour in BEHAVIOURS]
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
            yticklabels=list(BEHAVIOURS.values()) if metric == "resistance" else False,
            ax=axes,
        )
        axes.set(title=title, xlabel="Rapport")
        axes.tick_params(axis="y", rotation=0)
        axes.grid(False)
