"""Plan one forward pass's attention, so that tokens are compared with few keys besides their own ancestors.

Tokens from many branches go through the linear layers as one matrix. For attention, neighbours that share most of
their prefix form a tile with one list of keys, and tiles of like size are padded into one batched call.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from kairos.models.local.prefixes import Trail

KEY_ALIGNMENT = 16  # CUDA's fused kernels copy any mask whose rows are not aligned.
_MAX_BATCH_KEYS = 2**17


@dataclass(frozen=True, slots=True)
class TokenRun:
    """New tokens, which are the last of their trail."""

    ids: tuple[int, ...]
    trail: Trail

    @property
    def start(self) -> int:
        return len(self.trail) - len(self.ids)

    def split(self, count: int) -> tuple["TokenRun", "TokenRun"]:
        return TokenRun(self.ids[:count], self.trail.first(self.start + count)), TokenRun(self.ids[count:], self.trail)


@dataclass(frozen=True, slots=True)
class Costs:
    """A device's costs, in units of comparing one query with one key. They decide only speed."""

    tile_rows: int
    decoding_rows: int
    """The most samples in a tile. Each also passes over the keys that the others go on to write."""
    key_fetch: int
    call: int
    padding_share: float

    def of(self, rows: int, keys: int) -> int:
        return (rows + self.key_fetch) * keys


CPU_COSTS = Costs(tile_rows=128, decoding_rows=16, key_fetch=16, call=3000, padding_share=0.03)
GPU_COSTS = Costs(tile_rows=512, decoding_rows=64, key_fetch=48, call=400_000, padding_share=0.3)


@dataclass(slots=True)
class _Tile:
    first_row: int
    rows: int = 0
    keys: int = 0
    members: list[tuple[TokenRun, int]] = field(default_factory=list)
    """Each run, with how many keys it shares with the run before it."""


@dataclass(frozen=True, slots=True)
class TileBatch:
    """Tiles padded to one shape. Padding repeats a real row, or a real key that no run sees."""

    rows: np.ndarray
    """(tile, query): the query's row in the forward pass."""
    runs: np.ndarray
    """(tile, query): the query's row in `seen`."""
    slots: np.ndarray
    """(tile, key): the key's slot."""
    key_positions: np.ndarray
    """(tile, key): the key's position in its sequence."""
    seen: np.ndarray
    """(run, key): the key's bias where it lies on the run's trail, else minus infinity."""


def plan_tiles(runs: Sequence[TokenRun], costs: Costs) -> list[TileBatch]:
    batches: list[list[_Tile]] = []
    useful = widest = 0
    for tile in sorted(_tiles(runs, costs), key=lambda tile: (tile.rows, tile.keys), reverse=True):
        useful += costs.of(tile.rows, tile.keys)
        widest = max(widest, tile.keys)
        count = len(batches[-1]) + 1 if batches else 0
        if (
            batches
            and count * widest <= _MAX_BATCH_KEYS
            and count * costs.of(batches[-1][0].rows, widest) <= useful * (1 + costs.padding_share) + costs.call
        ):
            batches[-1].append(tile)
        else:
            batches.append([tile])
            useful, widest = costs.of(tile.rows, tile.keys), tile.keys
    return [_pad(batch) for batch in batches]


def _tiles(runs: Sequence[TokenRun], costs: Costs) -> list[_Tile]:
    tiles: list[_Tile] = []
    row = 0
    for run in _cut(runs, costs.tile_rows):
        rows, keys = len(run.ids), len(run.trail)
        shared, joins = 0, False
        if tiles and tiles[-1].rows + rows <= costs.tile_rows:
            last = tiles[-1]
            shared = _shared_keys(last.members[-1][0].trail, run.trail)
            apart = costs.of(last.rows, last.keys) + costs.of(rows, keys)
            joins = costs.of(last.rows + rows, last.keys + keys - shared) <= apart
        if not joins:
            tiles.append(_Tile(row))
            shared = 0
        tiles[-1].members.append((run, shared))
        tiles[-1].rows += rows
        tiles[-1].keys += keys - shared
        row += rows
    return tiles


def _cut(runs: Sequence[TokenRun], most: int) -> Iterator[TokenRun]:
    for run in runs:
        while len(run.ids) > most:
            head, run = run.split(most)
            yield head
        yield run


def _shared_keys(first: Trail, second: Trail) -> int:
    # Trails in a tree never meet again once they part.
    length = min(len(first), len(second))
    return int(np.count_nonzero(first.slots[:length] == second.slots[:length]))


def _pad(tiles: Sequence[_Tile]) -> TileBatch:
    height = max(tile.rows for tile in tiles)
    width = -(-max(tile.keys for tile in tiles) // KEY_ALIGNMENT) * KEY_ALIGNMENT
    rows, runs = np.empty((2, len(tiles), height), np.int64)
    slots, key_positions = np.zeros((2, len(tiles), width), np.int64)
    seen = np.full((sum(len(tile.members) for tile in tiles), width), -np.inf, np.float32)
    number = 0
    for index, tile in enumerate(tiles):
        rows[index] = tile.first_row + np.minimum(np.arange(height), tile.rows - 1)
        slots[index] = tile.members[0][0].trail.slots[0]
        columns = np.empty(0, np.int64)
        row = key = 0
        for run, shared in tile.members:
            end = key + len(run.trail) - shared
            slots[index, key:end] = run.trail.slots[shared:]
            key_positions[index, key:end] = np.arange(shared, len(run.trail))
            columns = np.concatenate([columns[:shared], np.arange(key, end)])
            seen[number, columns] = run.trail.bias
            runs[index, row:] = number
            row, key, number = row + len(run.ids), end, number + 1
    return TileBatch(rows, runs, slots, key_positions, seen)
