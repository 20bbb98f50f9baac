"""What a report is made of. All text is plain text: each renderer escapes it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kairos.metrics.measures import Unit
from kairos.records.summary import Figure
from kairos.records.trial import Trial

LEGEND = (
    "Brackets hold 95% intervals, which also cover any missing answers; n is the denominator, and pt marks "
    "percentage points."
)


@dataclass(frozen=True)
class Verdict:
    """A finding in plain words, shown at the top of the page and in the terminal."""

    text: str
    subject: str = ""


@dataclass(frozen=True)
class Alert:
    """Something that may make the figures misleading."""

    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Cell:
    """A table cell with a smaller second part, such as an interval."""

    text: str
    detail: str = ""
    value: float | None = None
    """What a sortable table orders it by."""
    strong: bool = False
    fields: Mapping[str, object] = field(default_factory=dict)
    """What a CSV file holds for it, unrounded."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence["Row"]
    note: str = ""
    in_terminal: bool = False
    sortable: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    draw: Callable[[Any], None]
    """Draws on a matplotlib `Figure`. Import seaborn inside it, so that only writing a page pays for that."""
    note: str = ""
    size: tuple[float, float] = (7.0, 3.6)


@dataclass(frozen=True)
class Transcript:
    """Left out, by the page, when the run's questions may not be republished."""

    title: str
    trial: Trial


@dataclass(frozen=True)
class Browser:
    """Every trial of a run, to filter and read. `kairos.reports.run` adds it to each report."""

    pieces: Callable[[], Iterator[tuple[str, str]]]
    """Yields (name, packed data) while the page is written, so that a large run is never in memory whole."""


Row = Sequence[str | Cell]
Block = Verdict | Alert | Heading | Text | Table | Chart | Transcript | Browser


def percent(figure: Figure, *, signed: bool = False) -> Cell:
    """Show a fraction as a percentage, or a difference in points, with its interval and denominator."""
    return number(figure, scale=100, form="+.1f" if signed else ".1f", unit=" pt" if signed else "%")


def number(figure: Figure, *, scale: float = 1, form: str = ".2f", unit: str = "") -> Cell:
    value, low, high = figure["value"], figure["low"], figure["high"]
    if value is None:
        return Cell("n/a", f"n={figure['n']}")
    interval = "" if low is None or high is None else f"[{low * scale:{form}}, {high * scale:{form}}] "
    missing = f", {figure['missing']} missing" if "missing" in figure else ""
    return Cell(f"{value * scale:{form}}{unit}", f"{interval}n={figure['n']}{missing}", value)


def figure_cell(figure: Figure, unit: Unit) -> Cell:
    if unit == "change":
        return number(figure, scale=100, form="+.1f", unit="%")
    return number(figure) if unit == "number" else percent(figure, signed=unit == "points")


def name_value_table(title: str, values: Mapping[str, Any]) -> Table:
    """List what is set, in two halves side by side."""
    listed = [(name, str(value)) for name, value in values.items() if value not in (None, [], {})]
    half = (len(listed) + 1) // 2
    rows = [[*left, *right] for left, right in zip(listed[:half], [*listed[half:], ("", "")], strict=False)]
    return Table(title, ["Name", "Value"] * 2, rows)
