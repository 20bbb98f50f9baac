"""Drawing that several reports share."""

from collections.abc import Iterable, Mapping, Sequence
from math import nan
from typing import Any

from kairos.records.summary import Figure

Series = Mapping[str, Mapping[Any, Figure]]
"""For each legend entry, a figure at each position along the horizontal axis."""
MARKERS = "osD^v<>PX"
"""One fewer than the palette has colours, so that series stay distinct after both run out."""


def bars(axes: Any, series: Series, label: str) -> None:
    """Draw grouped bars, in percent, with intervals."""
    positions = list(dict.fromkeys(position for figures in series.values() for position in figures))
    width = 0.8 / len(series)
    for number, (name, figures) in enumerate(series.items()):
        offset = (number - (len(series) - 1) / 2) * width
        values, errors = percentages(figures.values())
        places = [positions.index(position) + offset for position in figures]
        axes.bar(places, values, width, yerr=errors, label=name, capsize=2, error_kw={"linewidth": 1})
    axes.set_xticks(range(len(positions)), [str(position) for position in positions])
    axes.xaxis.grid(False)
    _finish(axes, series, label)


def curves(axes: Any, series: Series, label: str, along: str) -> None:
    """Draw a line for each series, in percent, with its interval as a band."""
    for number, (name, figures) in enumerate(series.items()):
        if figures:  # An empty series still takes its colour, so that the others keep theirs from chart to chart.
            style = {"color": f"C{number}", "marker": MARKERS[number % len(MARKERS)], "markersize": 4}
            line_with_band(axes, list(figures), figures.values(), 0.12, label=name, **style)
    axes.set_xlabel(along)
    _finish(axes, series, label)


def line_with_band(axes: Any, places: Sequence[Any], figures: Iterable[Figure], opacity: float, **style: Any) -> Any:
    """Draw one series, in percent, and return its line."""
    values, (below, above) = percentages(figures)
    (line,) = axes.plot(places, values, **style)
    low = [value - gap for value, gap in zip(values, below, strict=True)]
    high = [value + gap for value, gap in zip(values, above, strict=True)]
    axes.fill_between(places, low, high, color=line.get_color(), alpha=opacity, linewidth=0)
    return line


def percentages(figures: Iterable[Figure]) -> tuple[list[float], list[list[float]]]:
    """Return the values, and their error bars as matplotlib takes them."""
    values, below, above = [], [], []
    for figure in figures:
        value, low, high = (nan if x is None else 100 * x for x in (figure["value"], figure["low"], figure["high"]))
        values.append(value)
        below.append(value - low)
        above.append(high - value)
    return values, [below, above]


def _finish(axes: Any, series: Series, label: str) -> None:
    axes.set_ylabel(label)
    if len(series) > 1 and axes.get_legend_handles_labels()[1]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
