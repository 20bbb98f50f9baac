"""A trie of every (token, bias) prefix whose keys and values are held, with least-recently-used eviction."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kairos.models.local.tokens import Tokens

_ROOT = -1


@dataclass(frozen=True, slots=True)
class Trail:
    """The cache slot and the bias of each token of one sequence, in order."""

    slots: np.ndarray
    bias: np.ndarray

    def __len__(self) -> int:
        return len(self.slots)

    def first(self, count: int) -> "Trail":
        return Trail(self.slots[:count], self.bias[:count])


START = Trail(np.empty(0, np.int64), np.empty(0, np.float32))


class PrefixTree:
    """Each token owns one slot. A bias is part of a token's key, so nothing after it is shared with another bias."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._slot_of: dict[tuple[int, int, float], int] = {}
        self._key_of: dict[int, tuple[int, int, float]] = {}
        self._free: list[int] = []
        self._clock = 0
        self._last_used = np.zeros(0, np.int64)
        self._depth = np.zeros(0, np.int64)

    @property
    def extent(self) -> int:
        """One more than the highest slot handed out."""
        return len(self._key_of) + len(self._free)

    def match(self, tokens: Tokens, after: Trail = START) -> list[int]:
        """Give the slots of the longest held prefix of `tokens`."""
        slots = []
        parent = int(after.slots[-1]) if len(after) else _ROOT
        for token, bias in zip(tokens.ids, tokens.bias, strict=True):
            if (slot := self._slot_of.get((parent, token, bias))) is None:
                break
            slots.append(slot)
            parent = slot
        return slots

    def extend(self, trail: Trail, tokens: Tokens) -> tuple[Trail, int]:
        """Follow `tokens` from the trail's end, and say how many were new. The limit is for `make_room` to keep."""
        slots = self.match(tokens, trail)
        known = len(slots)
        parent = slots[-1] if slots else int(trail.slots[-1]) if len(trail) else _ROOT
        for token, bias in zip(tokens.ids[known:], tokens.bias[known:], strict=True):
            slot = self._free.pop() if self._free else self.extent
            self._key_of[slot] = key = (parent, token, bias)
            self._slot_of[key] = parent = slot
            slots.append(slot)
        if self.extent > len(self._depth):
            self._depth, self._last_used = (np.pad(old, (0, self.extent)) for old in (self._depth, self._last_used))
        longer = Trail(
            np.concatenate([trail.slots, np.array(slots, np.int64)]),
            np.concatenate([trail.bias, np.array(tokens.bias, np.float32)]),
        )
        self._clock += 1
        self._last_used[longer.slots] = self._clock
        self._depth[slots] = np.arange(len(trail), len(longer))
        return longer, len(slots) - known

    def make_room(self, count: int, keep: Iterable[np.ndarray | list[int]]) -> bool:
        """Evict what `keep` does not list until `count` more tokens fit, and say whether they now do."""
        excess = len(self._key_of) + count - self.limit
        if excess <= 0:
            return True
        evictable = np.ones(self.extent, bool)
        for slots in (self._free, *keep):
            evictable[slots] = False
        candidates = np.flatnonzero(evictable)
        # A token is used whenever a later one is, so this order takes children before their parents.
        oldest = candidates[np.lexsort((-self._depth[candidates], self._last_used[candidates]))]
        for slot in oldest[: max(excess, self.limit // 16)].tolist():
            del self._slot_of[self._key_of.pop(slot)]
            self._free.append(slot)
        return len(candidates) >= excess
