"""Drawing that several reports share. Series differ in marker, dashes or hatching too, so they need no colour."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import ceil, nan
from textwrap import fill
from typing import Any

from kairos.records.summary import Figure

Series = Mapping[str, Mapping[Any, Figure]]
"""For each legend entry, a figure at each position along the horizontal axis."""
MARKERS = "osD^v<>PX"
"""One fewer than the palette has colours, so that series stay distinct after both run out."""
COLUMN_INCHES = 3.25
_DASHES = "-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)), (0, (1, 3))
_HATCHES = "", "////", "....", "\\\\\\\\", "xxxx", "----", "||||"
_CHARACTERS_IN_A_COLUMN = 46
_rows: ContextVar[list[dict[str, object]] | None] = ContextVar("rows", default=None)


@contextmanager
def recording() -> Iterator[list[dict[str, object]]]:
    """Collect what `record` is told while a chart is drawn."""
    rows: list[dict[str, object]] = []
    token = _rows.set(rows)
    try:
        yield rows
    finally:
        _rows.reset(token)


def record(axes: Any, series: str, values: Mapping[Any, Figure | float]) -> None:
    """Note what is drawn, for the data beside the chart. Shares stay fractions. Set the panel's title first."""
    if (rows := _rows.get()) is not None:
        for position, each in values.items():
            numbers = (
                {key: each.get(key) for key in ("value", "low", "high", "n")}
                if isinstance(each, dict)
                else {"value": each}
            )
            rows.append(
                {"panel": " ".join(axes.get_title().split()), "series": series, "position": position, **numbers}
            )


def is_narrow(figure: Any) -> bool:
    return bool(figure.get_figwidth() <= COLUMN_INCHES)


def panels(figure: Any, titles: Sequence[str], across: int = 0, *, height: float = 1.7, **layout: Any) -> list[Any]:
    """Side by side on a page, and one above another, each `height` inches, in a column."""
    across = min(across or len(titles), len(titles))
    if is_narrow(figure):
        across, titles = 1, [fill(title, _CHARACTERS_IN_A_COLUMN) for title in titles]
        figure.set_figheight(0.3 + height * len(titles))
    grid = list(figure.subplots(ceil(len(titles) / across), across, squeeze=False, **layout).flat)
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(title)
    for spare in grid[len(titles) :]:
        spare.remove()
    return grid[: len(titles)]


def legend(figure: Any) -> None:
    """One for all panels: beside them on a page, and beneath them in a column."""
    entries = {name: each for axes in figure.axes for each, name in zip(*axes.get_legend_handles_labels(), strict=True)}
    if len(entries) < 2:
        return
    if not is_narrow(figure):
        figure.legend(entries.values(), entries, loc="outside right upper", frameon=False)
        return
    across = max(1, (_CHARACTERS_IN_A_COLUMN + 10) // (max(map(len, entries)) + 8))
    figure.set_figheight(figure.get_figheight() + 0.15 * ceil(len(entries) / across))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=across, frameon=False, columnspacing=1)


def line_style(number: int) -> dict[str, Any]:
    return {"color": f"C{number}", "linestyle": _DASHES[number % len(_DASHES)]}


def bars(axes: Any, series: Series, label: str) -> None:
    """Draw grouped bars, in percent, with intervals."""
    positions = list(dict.fromkeys(position for figures in series.values() for position in figures))
    width = 0.8 / len(series)
    for number, (name, figures) in enumerate(series.items()):
        record(axes, name, figures)
        offset = (number - (len(series) - 1) / 2) * width
        values, errors = percentages(figures.values())
        places = [positions.index(position) + offset for position in figures]
        style = {"hatch": _HATCHES[number % len(_HATCHES)], "capsize": 2, "error_kw": {"linewidth": 1}}
        axes.bar(places, values, width, yerr=errors, label=name, **style)
    names, room = list(map(str, positions)), _CHARACTERS_IN_A_COLUMN // max(1, len(positions))
    if is_narrow(axes.figure) and any(len(word) > room for name in names for word in name.split()):
        axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(
            range(len(names)),
            [fill(name, room * (1 if is_narrow(axes.figure) else 3), break_long_words=False) for name in names],
        )
    axes.xaxis.grid(False)
    axes.set_ylabel(label)


def curves(axes: Any, series: Series, label: str, along: str) -> None:
    """Draw a line for each series, in percent, with its interval as a band."""
    for number, (name, figures) in enumerate(series.items()):
        if figures:  # An empty series still takes its colour, so that the others keep theirs from chart to chart.
            record(axes, name, figures)
            style = {**line_style(number), "marker": MARKERS[number % len(MARKERS)], "markersize": 4}
            line_with_band(axes, list(figures), figures.values(), 0.12, label=name, **style)
    axes.set(xlabel=along, ylabel=label)


def line_with_band(axes: Any, places: Sequence[Any], figures: Iterable[Figure], opacity: float, **style: Any) -> None:
    """Draw one series, in percent."""
    values, (below, above) = percentages(figures)
    (line,) = axes.plot(places, values, **style)
    low = [value - gap for value, gap in zip(values, below, strict=True)]
    high = [value + gap for value, gap in zip(values, above, strict=True)]
    axes.fill_between(places, low, high, color=line.get_color(), alpha=opacity, linewidth=0)


def percentages(figures: Iterable[Figure], scale: float = 100) -> tuple[list[float], list[list[float]]]:
    """Return the values, and their error bars as matplotlib takes them."""
    values, below, above = [], [], []
    for figure in figures:
        value, low, high = (nan if x is None else scale * x for x in (figure["value"], figure["low"], figure["high"]))
        values.append(value)
        below.append(value - low)
        above.append(high - value)
    return values, [below, above]


def bar_chart(series: Series, label: str, figure: Any) -> None:
    bars(figure.subplots(), series, label)
    legend(figure)
