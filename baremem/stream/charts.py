"""The BaRe-Mem report's pictures."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from baremem.stream.settings import StreamSettings
from kairos.core.blocks import Block, Chart, Heading, Transcript
from kairos.core.protocol import Summaries
from kairos.records.trial import Trial
from kairos.reports.charts import Series, curves, legend, line_style, panels, record
from kairos.storage.folder import RunFolder

_SMOOTHING = 20
"""Reliabilities are averaged over a twentieth of the stream."""
_CALIBRATIONS = {
    "gain_bins": ("Gain from consulting, where it ran", "A(T) − κ, points", "Real gain, points"),
    "kappa_bins": ("The model's own reliability", "κ, %", "Accuracy alone, %"),
}


def feedback_chart(summaries: Summaries, settings: StreamSettings) -> Iterator[Chart]:
    series = {
        agent: {
            stream.feedback: summary.figure("streams", stream.name, "accuracy")
            for stream in settings.feedback_streams
            if summary.has("streams", stream.name)
        }
        for agent, summary in summaries.items()
    }
    if any(len(figures) > 1 for figures in series.values()):
        yield Chart("Accuracy against feedback", partial(_against_feedback, series))


def memory_charts(folder: RunFolder, summaries: Summaries, settings: StreamSettings) -> Iterator[Block]:
    """For `baremem`, or else the first agent that has a memory."""
    for agent in sorted(summaries, key=lambda agent: agent != "baremem"):
        streams = summaries[agent].at("streams")
        if not (played := [each for each in settings.main_streams if streams.has(each.name, "consultation")]):
            continue
        yield Heading(f"The memory of {agent}")
        shown = played[0], played[len(played) // 2], played[-1]
        trials = {
            f"{stream.misleading}% misleading": [
                t for t in folder.trials(agent, stream.part) if t.stream == stream.name
            ]
            for stream in shown
        }
        note = "Each was read before its question's outcome was written. Lines are trailing means."
        yield Chart("Reliabilities along the first stream", partial(_along_the_stream, trials), note, (9.0, 3.4))
        for key, (title, predicted, real) in _CALIBRATIONS.items():
            series = {
                f"{stream.misleading}% misleading": {100 * each["predicted"]: each["real"] for each in bins}
                for stream in played
                if (bins := streams.at(stream.name).tree[key])
            }
            note = "Questions in groups of equal size, by the prediction. A perfect one lies on the dashed line."
            yield from [Chart(title, partial(_against_prediction, series, predicted, real), note)] if series else ()
        yield from (Transcript(f"The last question at {title}", stream[-1]) for title, stream in trials.items())
        return


def _against_feedback(series: Series, figure: Any) -> None:
    axes = figure.subplots()
    curves(axes, series, "Accuracy, %", "Questions verified, %")
    shares = sorted({share for figures in series.values() for share in figures})
    axes.set_xscale("symlog", linthresh=min(share for share in shares if share))
    axes.set_xticks(shares, [f"{share:g}" for share in shares])
    axes.minorticks_off()
    legend(figure)


def _against_prediction(series: Series, predicted: str, real: str, figure: Any) -> None:
    axes = figure.subplots()
    curves(axes, series, real, predicted)
    reach = [at for figures in series.values() for at in figures]
    axes.plot([min(reach), max(reach)], [min(reach), max(reach)], color="grey", linestyle="--", linewidth=1)
    legend(figure)


def _along_the_stream(streams: Mapping[str, Sequence[Trial]], figure: Any) -> None:
    import pandas

    row = panels(figure, list(streams), sharey=True)
    for axes, trials in zip(row, streams.values(), strict=True):
        details = [trial.decision.details for trial in trials]
        window, places = max(1, len(trials) // _SMOOTHING), range(1, len(trials) + 1)
        advisors = pandas.DataFrame([trial.decision.reliabilities for trial in trials]).rolling(window, 1).mean()
        own = pandas.Series([each["kappa"] for each in details]).rolling(window, 1).mean()
        lines = {name: (advisors[name], line_style(number + 1)) for number, name in enumerate(sorted(advisors))}
        for name, (values, style) in (lines | {"own answer (κ)": (own, {"color": "black"})}).items():
            record(axes, name, dict(zip(places, values, strict=True)))
            axes.plot(places, values, linewidth=1.2, label=name, **style)
        axes.set(xlabel="Question", ylim=(0, 1))
    row[0].set_ylabel("Reliability")
    legend(figure)
