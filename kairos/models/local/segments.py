"""Lay out the keys of the samples being decoded, so that for many steps attention reads them where they lie.

A segment is planned once. Each tile's keys are copied side by side, followed by room for the keys of its coming
steps. A step then writes one key for each sample and takes a slightly longer view; nothing is gathered or planned.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from kairos.models.local.attention import Pass, Plan, SlotStore
from kairos.models.local.prefixes import Trail
from kairos.models.local.tiles import KEY_ALIGNMENT, Costs, TileBatch, TokenRun, plan_tiles


@dataclass(frozen=True, slots=True)
class _Block:
    """A batch of tiles in the store. After a tile's `width` old keys, step s puts query q's key at s × height + q."""

    slots: slice
    width: int
    samples: np.ndarray
    """(tile, query): the query's sample. Padding repeats a tile's last one."""
    seen: np.ndarray
    """(tile, query, key): the key's bias where the query sees it, else minus infinity."""
    key_positions: np.ndarray
    """(tile, key)"""

    @classmethod
    def of(cls, batch: TileBatch, lengths: np.ndarray, start: int, steps: int) -> "_Block":
        (tiles, height), width = batch.rows.shape, batch.slots.shape[1]
        room = -(-height * steps // KEY_ALIGNMENT) * KEY_ALIGNMENT
        step, query = np.divmod(np.arange(room), height)
        own = np.where(query == np.arange(height)[:, None], np.float32(0), np.float32(-np.inf))
        seen = np.concatenate([batch.seen[batch.runs], np.broadcast_to(own, (tiles, height, room))], axis=2)
        positions = np.concatenate([batch.key_positions, lengths[batch.rows][:, query] + step], axis=1)
        return cls(slice(start, start + tiles * (width + room)), width, batch.rows, seen, positions)


class Segment:
    def __init__(self, trails: Sequence[Trail], steps: int, costs: Costs) -> None:
        self.steps_left = steps
        self.size = 0
        """The slots that it takes."""
        self.blocks: list[_Block] = []
        self.lengths = np.array([len(trail) for trail in trails])
        self._trails, self._steps = list(trails), steps
        self._first_new, self._stride = np.empty((2, len(trails)), np.int64)
        self._masks: dict[tuple[int, torch.device], tuple[torch.Tensor, torch.Tensor]] = {}
        sources = []
        for batch in plan_tiles(
            [TokenRun((0,), trail) for trail in trails], replace(costs, tile_rows=costs.decoding_rows)
        ):
            block = _Block.of(batch, self.lengths, self.size, steps)
            _, height, extent = block.seen.shape
            # Unused room repeats a real key: what a mask hides must still be a number.
            sources.append(np.pad(batch.slots, ((0, 0), (0, extent - block.width)), mode="edge").ravel())
            for sample, place in zip(*np.unique(block.samples, return_index=True), strict=True):
                tile, query = divmod(place, height)
                start = self.size + tile * extent
                columns = np.flatnonzero(block.seen[tile, query, : block.width] > -np.inf)
                self._trails[sample] = Trail(start + columns, trails[sample].bias)
                self._first_new[sample], self._stride[sample] = start + block.width + query, height
            self.blocks.append(block)
            self.size = block.slots.stop
        self.sources = np.concatenate(sources)
        """For each of its slots, the slot of the given trails that it is copied from."""

    @property
    def steps_taken(self) -> int:
        return self._steps - self.steps_left

    def step(self, samples: Sequence[int], tokens: Sequence[int], store: SlotStore) -> Pass:
        """Give the pass that feeds one token to each of `samples`, by their numbers among the trails."""
        numbers = np.array(samples)
        slots = self._first_new[numbers] + self.steps_taken * self._stride[numbers]
        step = _Step(self, numbers, np.array(tokens), slots, store)
        self.steps_left -= 1
        return step

    def trail(self, sample: int) -> Trail:
        """Give the trail, in this segment's slots, of a sample that took every step so far."""
        new = self._first_new[sample] + np.arange(self.steps_taken) * self._stride[sample]
        old = self._trails[sample]
        return Trail(np.concatenate([old.slots, new]), np.pad(old.bias, (0, len(new))))

    def mask(self, number: int, like: torch.Tensor, group: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Give a block's mask for the whole segment, and its keys' positions, on a device."""
        if (number, like.device) not in self._masks:
            block = self.blocks[number]
            mask = torch.from_numpy(block.seen).to(like).repeat_interleave(group, dim=1)
            self._masks[number, like.device] = mask, torch.from_numpy(block.key_positions).to(like.device)
        return self._masks[number, like.device]


class _Step(Pass):
    def __init__(
        self, segment: Segment, samples: np.ndarray, tokens: np.ndarray, slots: np.ndarray, store: SlotStore
    ) -> None:
        self._segment, self._samples, self._slots, self._taken = segment, samples, slots, segment.steps_taken
        super().__init__(tokens, segment.lengths[samples] + self._taken, store)

    def _plan(self, like: torch.Tensor, group: int, window: int | None) -> Plan:
        put = partial(torch.as_tensor, device=like.device)
        segment = self._segment
        row_of = np.full(len(segment.lengths), -1)
        row_of[self._samples] = np.arange(len(self._samples))
        batches: list[tuple[torch.Tensor, torch.Tensor | slice, torch.Tensor]] = []
        queries = []
        for number, block in enumerate(segment.blocks):
            if (rows := row_of[block.samples].ravel()).max() < 0:
                continue
            mask, key_at = segment.mask(number, like, group)
            if window is not None:
                at = put(np.repeat(segment.lengths[block.samples] + self._taken, group, axis=1))
                mask = mask.masked_fill(key_at[:, None, :] <= at[:, :, None] - window, -torch.inf)
            seen = block.width + (self._taken + 1) * block.samples.shape[1]
            # A finished sample's place takes any row, and its output is dropped.
            batches.append((put(rows.clip(0)), block.slots, mask[:, :, :seen]))
            queries.append(rows)
        rows, places = np.unique(np.concatenate(queries), return_index=True)
        return Plan(put(self._slots), batches, put(places[rows >= 0]))
