"""Sort rows into tables of comparable runs, and rank them only as far as their intervals allow."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, inf

from kairos.leaderboard.entries import Entry, Found, differences, distinct_names
from kairos.leaderboard.published import Published
from kairos.records.summary import Figure
from kairos.seeding import digest


def clearly_above(first: Figure, second: Figure) -> bool:
    """Whether the 95% interval of first − second, recovered from the two intervals (Newcombe), lies above zero."""
    top, floor, bottom, ceiling = first["value"], first["low"], second["value"], second["high"]
    if top is None or floor is None or bottom is None or ceiling is None:
        return False
    return top - bottom > hypot(top - floor, ceiling - bottom)


class Group:
    """Rows that share their data, decoding and protocol settings."""

    def __init__(self, entries: list[Entry], earlier: Sequence["Group"]) -> None:
        self.terms = entries[0].terms
        self.protocol = entries[0].manifest.protocol
        self.names = distinct_names(entries)
        played = (column for column in entries[0].columns if any(entry.figure(column.title) for entry in entries))
        self.columns = {column.title: column for column in played}
        self.main = next((title for title, column in self.columns.items() if column.ranked), "")
        self.entries = sorted(entries, key=self._order)
        kin = [group for group in earlier if group.protocol == self.protocol]
        self.title: str = entries[0].title + (f", table {len(kin) + 1}" if kin else "")
        self.apart = differences(self.terms, kin[0].terms) if kin else []
        """How it differs from its protocol's first table."""

    def rank(self, entry: Entry) -> int | None:
        """One more than the number of rows that are clearly better."""
        figures = self._contenders(self.main)
        if entry not in figures:
            return None
        return 1 + sum(clearly_above(other, figures[entry]) for other in figures.values())

    def standing(self, entry: Entry, column: str) -> str:
        """Return `best`, `tied` (with the best), `below`, or nothing where there is no contest."""
        figures = self._contenders(column)
        if entry not in figures or len(figures) < 2:
            return ""
        best = max(figures.values(), key=lambda figure: figure["value"] or 0.0)
        if figures[entry]["value"] == best["value"]:
            return "best"
        return "below" if clearly_above(best, figures[entry]) else "tied"

    def _contenders(self, column: str) -> dict[Entry, Figure]:
        """An unfinished run has answered only some of the questions, so it is shown but not ranked."""
        return {
            entry: figure
            for entry in self.entries
            if (figure := entry.figure(column))
            and self.columns[column].ranked
            and figure["value"] is not None
            and not entry.summary.pending
        }

    def _order(self, entry: Entry) -> tuple[bool, float, str, str]:
        value = figure["value"] if (figure := entry.figure(self.main)) else None
        return bool(entry.summary.pending), inf if value is None else -value, self.names[entry], entry.agent


@dataclass(frozen=True)
class Board:
    groups: list[Group]
    published: list[Published]
    left_out: list[str]

    @classmethod
    def of(cls, found: Found, published: Sequence[Published] = ()) -> "Board":
        """Keep the published tables of the protocols that were run."""
        alike: dict[str, list[Entry]] = defaultdict(list)
        for entry in found.entries:
            alike[digest(entry.terms)].append(entry)
        groups: list[Group] = []
        for entries in sorted(alike.values(), key=_largest_first):
            groups.append(Group(entries, groups))
        protocols = {group.protocol for group in groups}
        return cls(groups, [table for table in published if table.protocol in protocols], found.left_out)


def _largest_first(entries: list[Entry]) -> tuple[bool, str, int]:
    protocol = entries[0].manifest.protocol
    return protocol != "kairos", protocol, -len(entries)
