"""The figures that a run stores in `summary.json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict, cast

LEAD = "minus_baseline"
"""Holds, for an agent that has a baseline, its lead in each of the protocol's columns."""
MINUS_FIRST = "minus_first"
"""The same against the run's first agent, which `first_agent` names."""


class Figure(TypedDict):
    value: float | None
    low: float | None
    high: float | None
    n: int
    p: NotRequired[float | None]
    """For a difference: the two-sided p-value against zero, from the same error as the interval."""
    missing: NotRequired[int]
    """How many more observations there would be if every trial had an answer. The interval covers them."""
    ends: NotRequired[list[float]]
    """The least and the most that the value could then be."""


def undefined(n: int = 0) -> Figure:
    return {"value": None, "low": None, "high": None, "n": n}


class Failures(TypedDict):
    """How many trials there are, and how many have no answer for each reason."""

    trials: int
    unreadable: int
    truncated: int
    failed: int
    abstained: int
    replies: dict[str, int]
    """The same for single replies, with their `total`."""


class PartRecord(TypedDict):
    episodes: int
    failures: Failures


class ReadoutFigures(TypedDict):
    forced: Figure
    letter_mass: Figure


@dataclass(frozen=True)
class Summary:
    """One agent's results, or a branch of them. A protocol's breakdowns decide where each figure lies."""

    tree: dict[str, Any] = field(default_factory=dict)

    def at(self, *path: str) -> "Summary":
        """The branch at `path`, which is empty if there is none."""
        tree = self.tree
        for key in path:
            tree = tree.get(key, {})
        return Summary(tree)

    def figure(self, *path: str) -> Figure:
        return cast(Figure, self.at(*path).tree) or undefined()

    def has(self, *path: str) -> bool:
        return bool(self.at(*path).tree)

    def put(self, *path: str, value: object) -> None:
        tree = self.tree
        for key in path[:-1]:
            tree = tree.setdefault(key, {})
        tree[path[-1]] = value

    @property
    def failures(self) -> Failures:
        return cast(Failures, self.tree["failures"])

    @property
    def lost(self) -> int:
        """Trials that were never put, because their questions were lost at the build."""
        return int(self.tree.get("lost", 0))

    @property
    def pending(self) -> int:
        return int(self.tree["pending"])

    @property
    def parts(self) -> Mapping[str, PartRecord]:
        return self.at("parts").tree

    @property
    def readout(self) -> Mapping[str, Mapping[str, ReadoutFigures]]:
        """By part, and then by condition."""
        return self.at("readout").tree
