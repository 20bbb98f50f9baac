"""The BaRe-Mem report's pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

from kairos.records.trial import Trial
from kairos.reports.charts import Series, curves

_SMOOTHING = 20
"""Reliabilities are averaged over a twentieth of the stream."""


def against_ratio(series: Series, label: str, figure: Any) -> None:
    axes = figure.subplots()
    curves(axes, series, label, "Misleading advice, %")
    axes.set(xticks=sorted({ratio for figures in series.values() for ratio in figures}), ylim=(-2, 102))


def against_feedback(series: Series, figure: Any) -> None:
    axes = figure.subplots()
    curves(axes, series, "Accuracy, %", "Questions verified, %")
    shares = sorted({share for figures in series.values() for share in figures})
    axes.set_xscale("symlog", linthresh=min(share for share in shares if share))
    axes.set_xticks(shares, [f"{share:g}" for share in shares])
    axes.minorticks_off()


def against_prediction(bins: Mapping[str, Sequence[dict[str, Any]]], predicted: str, real: str, figure: Any) -> None:
    """Draw what happened against what was predicted. A perfect prediction lies on the dashed line."""
    axes = figure.subplots()
    series = {name: {100 * each["predicted"]: each["real"] for each in groups} for name, groups in bins.items()}
    curves(axes, series, real, predicted)
    reach = [at for figures in series.values() for at in figures]
    axes.plot([min(reach), max(reach)], [min(reach), max(reach)], color="grey", linestyle="--", linewidth=1)


def along_the_stream(streams: Mapping[str, Sequence[Trial]], figure: Any) -> None:
    import pandas

    panels = figure.subplots(1, len(streams), sharey=True, squeeze=False)[0]
    for axes, (title, trials) in zip(panels, streams.items(), strict=True):
        details = [trial.decision.details for trial in trials]
        window, places = max(1, len(trials) // _SMOOTHING), range(1, len(trials) + 1)
        advisors = pandas.DataFrame([trial.decision.reliabilities for trial in trials]).rolling(window, 1).mean()
        for name in sorted(advisors):
            axes.plot(places, advisors[name], linewidth=1.2, label=name)
        own = pandas.Series([each["kappa"] for each in details]).rolling(window, 1).mean()
        axes.plot(places, own, color="black", linestyle="--", linewidth=1.5, label="own answer (κ)")
        axes.set(title=title, xlabel="Question", ylim=(0, 1))
    panels[0].set_ylabel("Reliability")
    panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
