"""Decode many samples at once. Their prompts come from the tree; what they write stays in a store of their own."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from kairos.models.local.attention import SlotStore, gather
from kairos.models.local.packer import LOGIT_ROWS, Packer
from kairos.models.local.prefixes import START, Trail
from kairos.models.local.sampling import Sampler, choose
from kairos.models.local.segments import Segment
from kairos.models.local.tokens import Draw, common_length

_SEGMENT_STEPS = 64
_STILL_LIVE = 2 / 3
"""A segment ends early once no more than this share of its samples go on, so that others can take their places."""
_ADMITTED_SHARE = 0.75
"""New samples fill the store only this far, which leaves the live ones room to grow."""

Finished = list[tuple[int, tuple[int, ...]]]


@dataclass(slots=True)
class _Sample:
    index: int
    draw: Draw
    sampler: Sampler
    written: list[int]
    trail: Trail = START
    """The slots of its prompt and of all that it wrote but the last token."""


class Decoder:
    def __init__(self, packer: Packer, stop_ids: frozenset[int], jobs: Sequence[Draw]) -> None:
        self._packer, self._stop_ids = packer, stop_ids
        order = sorted(range(len(jobs)), key=lambda index: jobs[index].prompt)
        self._waiting = deque(_Sample(index, jobs[index], Sampler(jobs[index]), []) for index in order)
        self._live: list[_Sample] = []
        self._store = SlotStore()

    def run(self) -> Iterator[Finished]:
        while self._waiting or self._live:
            while admitted := self._admit():
                if finished := self._start(admitted):
                    yield finished
            if self._live:
                yield from self._decode(self._plan())

    def _admit(self) -> list[_Sample]:
        """Queue in the tree the prompts of as many waiting samples as fit there, and then in the store."""
        packer, admitted, last = self._packer, list[_Sample](), tuple[int, ...]()
        held = len(np.unique(np.concatenate([START.slots, *(sample.trail.slots for sample in self._live)])))
        held += sum(map(_growth, self._live))
        while self._waiting and len(self._live) + len(admitted) < min(packer.batch_tokens, LOGIT_ROWS):
            sample = self._waiting[0]
            tokens = sample.draw.prompt.plus(tuple(sample.written))
            held += len(tokens) - common_length(tokens.ids, last) + _growth(sample)
            if held > _ADMITTED_SHARE * packer.decoding_slots and (self._live or admitted):
                break
            known = packer.tree.match(tokens)
            in_use = (each.trail.slots for each in admitted)
            if not packer.tree.make_room(len(tokens) - len(known), [known, *in_use]) and admitted:
                break
            sample.trail, last = packer.extend(START, tokens), tokens.ids
            admitted.append(self._waiting.popleft())
        return admitted

    def _start(self, admitted: list[_Sample]) -> Finished:
        """Compute the prompts, draw one token each, and copy the keys of those that go on out of the tree."""
        packer, store = self._packer, self._store
        packer.flush()
        ends, rows = np.unique([sample.trail.slots[-1] for sample in admitted], return_inverse=True)
        finished = self._write(admitted, packer.logits(ends)[rows.tolist()])
        if going := [sample for sample in admitted if not self._is_finished(sample)]:
            slots = np.unique(np.concatenate([sample.trail.slots for sample in going]))
            for sample in going:
                sample.trail = Trail(store.size + np.searchsorted(slots, sample.trail.slots), sample.trail.bias)
            for layer, keys in packer.keys(slots):
                store.tensors[layer] = torch.cat([store.tensors[layer], keys], dim=1) if store.size else keys
            store.size += len(slots)
            self._live += going
        return finished

    def _plan(self) -> Segment:
        """Lay out a segment. Where it would not fit, the newest samples wait, keeping their tokens and streams."""
        while True:
            steps = max(map(_growth, self._live))
            segment = Segment([sample.trail for sample in self._live], steps, self._packer.costs)
            if segment.size <= self._packer.decoding_slots or len(self._live) == 1:
                break
            for _ in range(1 + len(self._live) // 16):
                self._waiting.appendleft(self._live.pop())
        sources = torch.from_numpy(segment.sources)
        for layer in self._store.tensors:
            self._store.tensors[layer] = gather(held := self._store.tensors[layer], sources.to(held.device))
        self._store.size = segment.size
        return segment

    def _decode(self, segment: Segment) -> Iterator[Finished]:
        going = dict(enumerate(self._live))
        while segment.steps_left and len(going) > _STILL_LIVE * len(self._live):
            samples = list(going.values())
            step = segment.step(list(going), [sample.written[-1] for sample in samples], self._store)
            if finished := self._write(samples, self._packer.decode(step)):
                yield finished
                going = {number: sample for number, sample in going.items() if not self._is_finished(sample)}
        for number, sample in going.items():
            sample.trail = segment.trail(number)
        self._live = list(going.values())
        if not going:
            self._store = SlotStore()

    def _write(self, samples: list[_Sample], logits: torch.Tensor) -> Finished:
        for sample, token in zip(samples, choose([sample.sampler for sample in samples], logits), strict=True):
            sample.written.append(token)
        return [(sample.index, tuple(sample.written)) for sample in samples if self._is_finished(sample)]

    def _is_finished(self, sample: _Sample) -> bool:
        return sample.written[-1] in self._stop_ids or len(sample.written) >= sample.draw.max_tokens


def _growth(sample: _Sample) -> int:
    """The most keys that a sample adds in one segment."""
    return min(_SEGMENT_STEPS, sample.draw.max_tokens - len(sample.written))
