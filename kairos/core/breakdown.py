"""How a protocol lays out its figures. Its summary, its report's tables and its leaderboard columns follow."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kairos.metrics.measures import Statistic
from kairos.records.episode import Condition


def short_title(statistic: Statistic) -> str:
    """Without the explanation in brackets."""
    return statistic.title.partition(" (")[0]


def key_for(title: str) -> str:
    """A column's name in a summary, in a CSV file and on the command line."""
    return "_".join(re.findall(r"[^\W_]+", title.partition(" (")[0].lower()))


@dataclass(frozen=True)
class Column:
    """One figure that stands for a run on a leaderboard, in a comparison, or before and after training."""

    title: str
    path: tuple[str, ...]
    """Where it lies in a summary."""
    statistic: Statistic
    ranked: bool = True
    """False where more is not better. The first ranked column orders a leaderboard."""
    lower_is_better: bool = False

    @classmethod
    def of(
        cls, statistic: Statistic, title: str = "", *, ranked: bool = True, lower_is_better: bool = False
    ) -> "Column":
        """For a figure over all trials."""
        return cls(
            title or short_title(statistic), tuple(statistic.name.split(".")), statistic, ranked, lower_is_better
        )


def with_unit(column: Column) -> str:
    """Its title for a paper, in place of the explanation in brackets."""
    unit = {"points": " (points)", "number": ""}.get(column.statistic.unit, " (%)")
    return column.title.partition(" (")[0] + unit


@dataclass(frozen=True)
class Breakdown:
    """Figures over all trials, or at each level of one factor."""

    title: str
    statistics: Sequence[Statistic]
    factor: str = ""
    path: tuple[str, ...] = ()
    """Where its levels lie in a summary."""
    levels: Mapping[str, str] = field(default_factory=dict)
    """The design's levels and their titles. Without them, those that occur."""
    keeps_empty: bool = True
    """Whether a level of the design that has no trial is listed."""
    condition: Condition = field(default_factory=dict)
    """Only trials under this condition count."""
    shown: Sequence[Statistic] | None = None
    """Those in the report; all by default."""
    compares_agents: bool = False
    """Give each figure a table of all agents, and not each agent a table of all figures."""
    drawn: Statistic | None = None
    """Charted for every agent, across the levels."""
    note: str = ""
    in_terminal: bool = False

    def place(self, statistic: Statistic, level: str = "") -> tuple[str, ...]:
        return *self.path, *([level] if self.factor else []), *statistic.name.split(".")

    def column(self, statistic: Statistic, level: object, title: str, *, ranked: bool = True) -> Column:
        chosen = statistic.where({**self.condition, self.factor: level})
        return Column(title, self.place(statistic, str(level)), chosen, ranked)
