"""Sort rows into tables of comparable runs, and rank them only as far as their intervals allow."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from kairos.core.breakdown import key_for
from kairos.errors import unknown_name
from kairos.leaderboard.entries import Entry, Found, differences, distinct_names
from kairos.leaderboard.published import Published
from kairos.metrics.failures import LOUD_SHARE
from kairos.metrics.intervals import Estimate, direction
from kairos.metrics.pairing import stored_estimate
from kairos.seeding import digest


@dataclass(frozen=True)
class _Contender:
    """A row's figure, signed so that more is better."""

    estimate: Estimate
    worst: float
    best: float
    """The value with the missing answers set against the row, and for it."""


class Group:
    """Rows that share their data, decoding and protocol settings."""

    def __init__(self, entries: list[Entry], earlier: Sequence["Group"], rank_by: str = "") -> None:
        self.terms = entries[0].terms
        self.protocol = entries[0].manifest.protocol
        self.names = distinct_names(entries)
        played = (column for column in entries[0].columns if any(entry.figure(column.title) for entry in entries))
        self.columns = {column.title: column for column in played}
        asked = [title for title in self.columns if key_for(title) == key_for(rank_by)]
        self.main = next(iter(asked or (title for title, column in self.columns.items() if column.ranked)), "")
        self._contenders = {title: self._contest(entries, title) for title in self.columns}
        self._ranks = {entry: self._rank(entry) for entry in self._contenders.get(self.main, ())}
        self.entries = sorted(entries, key=self._order)
        kin = [group for group in earlier if group.protocol == self.protocol]
        self.title: str = entries[0].title + (f", table {len(kin) + 1}" if kin else "")
        self.apart = differences(self.terms, kin[0].terms) if kin else []
        """How it differs from its protocol's first table."""

    def rank(self, entry: Entry) -> tuple[int, int] | None:
        """The best and the worst place that the row may truly hold."""
        return self._ranks.get(entry)

    def standing(self, entry: Entry, column: str) -> str:
        """Return `best`, `tied` (with the best), `below`, or nothing where there is no contest."""
        contenders = self._contenders[column]
        if entry not in contenders or len(contenders) < 2:
            return ""
        best = max(contenders.values(), key=lambda each: each.worst)
        if contenders[entry].worst == best.worst:
            return "best"
        return "below" if _clearly_above(best, contenders[entry], len(contenders)) else "tied"

    def _contest(self, entries: Sequence[Entry], title: str) -> dict[Entry, _Contender]:
        column, contenders = self.columns[title], {}
        for entry in entries if column.ranked or title == self.main else ():
            if not entry.unranked and (figure := entry.figure(title)) and figure["value"] is not None:
                ends = figure.get("ends", [figure["value"]] * 2)
                worst, best = sorted(-end if column.lower_is_better else end for end in ends)
                contenders[entry] = _Contender(stored_estimate(entry.summary, title, figure), worst, best)
        return contenders

    def _rank(self, entry: Entry) -> tuple[int, int] | None:
        contenders = self._contenders[self.main]
        own, others, rows = (
            contenders[entry],
            [each for key, each in contenders.items() if key != entry],
            len(contenders),
        )

        def places(row: _Contender) -> tuple[int, int]:
            above = sum(_clearly_above(other, row, rows) for other in others)
            return 1 + above, rows - sum(_clearly_above(row, other, rows) for other in others)

        at_the_ends = {places(replace(own, worst=end, best=end)) for end in (own.worst, own.best)}
        return None if len(at_the_ends) > 1 and entry.missing_share > LOUD_SHARE else places(own)

    def _order(self, entry: Entry) -> tuple[bool, float, str, str]:
        contender = self._contenders.get(self.main, {}).get(entry)
        return not self.rank(entry), -contender.worst if contender else inf, self.names[entry], entry.agent


def _clearly_above(first: _Contender, second: _Contender, rows: int) -> bool:
    """Paired, corrected for every pair of rows, and with the missing answers set against the conclusion."""
    gap = replace(first.estimate - second.estimate, value=first.worst - second.best)
    return direction(gap.symmetric(test=True), tests=rows * (rows - 1) // 2) > 0


@dataclass(frozen=True)
class Board:
    groups: list[Group]
    published: list[Published]
    left_out: list[str]

    @classmethod
    def of(cls, found: Found, published: Sequence[Published] = (), rank_by: str = "") -> "Board":
        """Keep the published tables of the protocols that were run."""
        alike: dict[str, list[Entry]] = defaultdict(list)
        for entry in found.entries:
            alike[digest(entry.terms)].append(entry)
        groups: list[Group] = []
        for entries in sorted(alike.values(), key=_largest_first):
            groups.append(Group(entries, groups, rank_by))
        known = {key_for(title) for group in groups for title in group.columns}
        if rank_by and key_for(rank_by) not in known:
            raise unknown_name("column", rank_by, known)
        protocols = {group.protocol for group in groups}
        return cls(groups, [table for table in published if table.protocol in protocols], found.left_out)

    def chosen(self, group: Group, columns: Sequence[str]) -> list[str]:
        """The titles of those of the named columns that this table has."""
        known = {key_for(title) for each in self.groups for title in each.columns}
        for name in (name for name in columns if key_for(name) not in known):
            raise unknown_name("column", name, known)
        titles = {key_for(title): title for title in group.columns}
        return [titles[key] for key in dict.fromkeys(map(key_for, columns)) if key in titles]


def _largest_first(entries: list[Entry]) -> tuple[bool, str, int]:
    protocol = entries[0].manifest.protocol
    return protocol != "kairos", protocol, -len(entries)
