"""The stress report's pictures."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from baremem.streams import SOLO
from baremem.stress.figures import WINDOW
from baremem.stress.scenarios import SCENARIOS
from baremem.stress.settings import StressSettings
from kairos.core.blocks import Chart
from kairos.core.protocol import Summaries
from kairos.records.episode import Facts
from kairos.reports.charts import is_narrow, legend, line_style, line_with_band, panels, record


def course_charts(summaries: Summaries, cases: Mapping[str, Facts], settings: StressSettings) -> Iterator[Chart]:
    """A chart for each scenario, with a panel for each feedback regime."""
    regimes = {
        "immediate": "immediate feedback",
        "delayed": f"{settings.delay} rounds late",
        "sparse": f"{settings.verified:g}% verified",
        "noisy": f"{settings.noise:g}% wrong",
        "absent": "no feedback",
    }
    for name, scenario in SCENARIOS.items():
        if titles := {key: regimes[case["feedback"]] for key, case in cases.items() if case["scenario"] == name}:
            draw = partial(_over_time, summaries, titles, cases[next(iter(titles))]["events"])
            note = f"{scenario.description} Each step is the mean of about {WINDOW} rounds."
            yield Chart(name.capitalize(), draw, note, (max(7.0, 2.1 * len(titles)), 3.2))


def _over_time(summaries: Summaries, titles: Mapping[str, str], events: Mapping[str, int], figure: Any) -> None:
    """Draw each agent's accuracy along the stream, with its interval as a band and the events marked."""
    if is_narrow(figure):
        row = panels(figure, list(titles.values()), height=1.4)
    else:
        figure.set_layout_engine("none")  # Fitting the layout takes longer than all the drawing.
        margins = {"left": 0.65 / figure.get_figwidth(), "right": 0.99, "top": 0.9, "bottom": 0.27, "wspace": 0.08}
        row = panels(figure, list(titles.values()), sharey=True, gridspec_kw=margins)
    others = [agent for agent in summaries if agent != SOLO]
    for axes, case in zip(row, titles, strict=True):
        for agent, summary in summaries.items():
            # Steps, because a sloping line would start to fall before the event that causes the fall.
            blocks = summary.at("scenarios", case).tree.get("over_time", [])
            places = [edge for block in blocks for edge in (block["first"] - 0.5, block["last"] + 0.5)]
            steps = [block for block in blocks for _ in range(2)]
            style = {"color": "black", "linestyle": "-"} if agent == SOLO else line_style(others.index(agent) + 1)
            record(axes, agent, {f"{block['first']} to {block['last']}": block for block in blocks})
            line_with_band(axes, places, steps, 0.06, linewidth=1.3, label=agent, **style)
        for name, at in events.items():
            axes.axvline(at + 0.5, color="dimgrey", linestyle=":", linewidth=1.2)
            axes.text(at, 1, name, rotation=90, ha="right", va="bottom", fontsize="small", color="dimgrey")
        axes.set(xlabel="Round", ylim=(-2, 102))
        axes.set_title(axes.get_title(), fontsize="medium", y=1)
        axes.locator_params(nbins=4)
    row[0].set_ylabel("Accuracy, %")
    if is_narrow(figure):
        legend(figure)
    else:
        figure.legend(*row[0].get_legend_handles_labels(), loc="lower center", ncols=6, frameon=False, fontsize=9)
