"""The stress report's pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

from baremem.stress.figures import SOLO
from kairos.reports.charts import line_with_band

Panels = Mapping[str, Mapping[str, dict[str, Any]]]
"""A panel's title, then agent, then figure."""


def over_time_size(panels: int) -> tuple[float, float]:
    return max(7.0, 2.1 * panels), 3.2


def over_time(panels: Panels, events: Mapping[str, int], agents: Sequence[str], figure: Any) -> None:
    """Draw each agent's accuracy along the stream, with its interval as a band and the events marked."""
    figure.set_layout_engine("none")  # Fitting the layout takes longer than all the drawing.
    margins = {"left": 0.65 / figure.get_figwidth(), "right": 0.99, "top": 0.9, "bottom": 0.27, "wspace": 0.08}
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False, gridspec_kw=margins)[0]
    lines, others = {}, [agent for agent in agents if agent != SOLO]
    for axes, (title, played) in zip(row, panels.items(), strict=True):
        for agent, figures in played.items():
            # Steps, because a sloping line would start to fall before the event that causes the fall.
            blocks = figures["over_time"]
            places = [edge for block in blocks for edge in (block["first"] - 0.5, block["last"] + 0.5)]
            steps = [block for block in blocks for _ in range(2)]
            colour, dashes = ("black", "--") if agent == SOLO else (f"C{others.index(agent)}", "-")
            lines[agent] = line_with_band(axes, places, steps, 0.06, color=colour, linestyle=dashes, linewidth=1.3)
        for name, at in events.items():
            axes.axvline(at + 0.5, color="dimgrey", linestyle=":", linewidth=1.2)
            axes.text(at, 1, name, rotation=90, ha="right", va="bottom", fontsize=8, color="dimgrey")
        axes.set(xlabel="Round", ylim=(-2, 102))
        axes.set_title(title, fontsize=10, y=1)
        axes.locator_params(nbins=4)
    row[0].set_ylabel("Accuracy, %")
    figure.legend(lines.values(), lines.keys(), loc="lower center", ncols=min(len(lines), 6), frameon=False, fontsize=9)
