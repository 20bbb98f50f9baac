"""Put a tested difference into words."""

from kairos.metrics.intervals import direction
from kairos.records.summary import Figure


def points(figure: Figure) -> str:
    value, low, high = (round(100 * (bound or 0.0)) for bound in (figure["value"], figure["low"], figure["high"]))
    return f"{value:+d} points (95% interval {low:+d} to {high:+d})"


def p_value(p: float) -> str:
    return "p<0.001" if p < 0.001 else f"p={p:.3f}"


def effect(figure: Figure, on: str) -> str:
    if figure["value"] is None:
        return f"has no measurable effect on {on}, for want of answers"
    verb = {1: "raises", -1: "lowers", 0: "makes no clear difference to"}[direction(figure)]
    return f"{verb} {on}: {points(figure)}"
