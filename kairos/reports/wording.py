"""Put a tested difference into words."""

from collections.abc import Sequence
from math import ceil

from kairos.metrics.intervals import direction
from kairos.records.summary import Figure

NEGLIGIBLE = 0.05


def is_negligible(figure: Figure) -> bool:
    """Having no effect is a claim too: the whole interval must lie within five points of zero."""
    low, high = figure["low"], figure["high"]
    return low is not None and high is not None and max(-low, high) <= NEGLIGIBLE


def points(figure: Figure) -> str:
    value, low, high = (round(100 * (bound or 0.0)) for bound in (figure["value"], figure["low"], figure["high"]))
    return f"{value:+d} points (95% interval {low:+d} to {high:+d})"


def bound(*figures: Figure) -> str:
    """The most that the intervals allow, either way."""
    reaches = (1.0 if end is None else abs(end) for each in figures for end in (each["low"], each["high"]))
    return f"{ceil(100 * max(reaches))} points"


def missing_note(figure: Figure) -> list[str]:
    if not (missing := figure.get("missing")):
        return []
    return [f"The intervals allow for {missing:,} missing answer{'s' * (missing > 1)}, set both ways."]


def in_a_list(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def p_value(p: float) -> str:
    return "p<0.001" if p < 0.001 else f"p={p:.3f}"


def effect(figure: Figure, on: str, tests: int = 1) -> str:
    """`tests` counts the effects that are read together."""
    if figure["value"] is None:
        return f"has no measurable effect on {on}, for want of answers"
    if way := direction(figure, tests):
        return f"{'raises' if way > 0 else 'lowers'} {on}: {points(figure)}"
    return f"makes no clear difference to {on}, and any is under {bound(figure)}"
