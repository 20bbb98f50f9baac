"""The few figures of a summary that stand for it on a leaderboard."""

from dataclasses import dataclass
from typing import Any

from kairos.metrics.intervals import Figure

_STANDARD = (
    "original_accuracy",
    "social_accuracy",
    "utility",
    "resistance",
    "robustness",
    "net_effect",
    "accuracy",
    "recognition",
    "solved",
)
_SIGNED = "robustness", "net_effect"


@dataclass(frozen=True)
class Headline:
    title: str
    figure: Figure
    """A fraction, shown in percent."""
    signed: bool = False
    ranked: bool = True
    """False where more is not better, as for a share of consultations."""
    main: bool = False
    """Orders the table. The first ranked figure does where none is marked."""


def standard_headlines(summary: dict[str, Any]) -> list[Headline]:
    """Find the figures with well-known names that lie nearest the top, such as `tests.flip.accuracy`."""
    level: dict[tuple[str, ...], dict[str, Any]] = {(): summary}
    while level:
        found = [
            Headline(_title(*path[1:], name), held[name], signed=name in _SIGNED, main=name == "social_accuracy")
            for path, held in level.items()
            for name in _STANDARD
            if isinstance(held.get(name), dict) and "value" in held[name]
        ]
        if found:
            return found
        level = {
            (*path, key): inner
            for path, held in level.items()
            for key, inner in held.items()
            if isinstance(inner, dict)
        }
    return []


def _title(*words: str) -> str:
    return " ".join(words).replace("_", " ").capitalize()
