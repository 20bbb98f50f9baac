"""Score, embed and decode over the tree of shared prefixes."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from kairos.models.base import Embedding
from kairos.models.local.engine import embedding
from kairos.models.local.packer import Packer
from kairos.models.local.prefixes import START, Trail
from kairos.models.local.sampling import Sampler, checked, choose
from kairos.models.local.tokens import NO_TOKENS, Branches, Draw

_LOGIT_ROWS = 256
_DECODING_HEADROOM = 16


@dataclass(frozen=True, slots=True)
class _Placed:
    index: int
    prompt: Trail
    continuations: list[Trail]
    ready_at: int
    """The packer's count of computed tokens at which all of these exist."""


@dataclass(slots=True)
class _Sample:
    index: int
    draw: Draw
    sampler: Sampler
    written: tuple[int, ...] = ()
    trail: Trail = START


class TreeEngine:
    def __init__(self, packer: Packer, stop_ids: frozenset[int]) -> None:
        self._packer = packer
        self._stop_ids = stop_ids

    def score(self, jobs: Sequence[Branches]) -> Iterator[list[tuple[int, tuple[float, ...]]]]:
        for group in self._compute(jobs, feed_last=False):
            slots: list[int] = []
            targets: list[int] = []
            for placed in group:
                job = jobs[placed.index]
                for trail, ids in zip(placed.continuations, job.continuations, strict=True):
                    slots += trail.slots[job.shared - 1 :][: len(ids)].tolist()
                    targets += ids
            values = iter(self._logprobs(slots, targets))
            yield [
                (index, tuple(sum((next(values) for _ in ids), 0.0) for ids in jobs[index].continuations))
                for index in (placed.index for placed in group)
            ]

    def embed(self, jobs: Sequence[Branches]) -> Iterator[list[tuple[int, Embedding]]]:
        states = self._packer.states
        for group in self._compute(jobs, feed_last=True):
            yield [
                (
                    one.index,
                    embedding(states(one.prompt.slots), [states(end.slots[-1:])[0] for end in one.continuations]),
                )
                for one in group
            ]

    def generate(self, jobs: Sequence[Draw]) -> Iterator[list[tuple[int, tuple[int, ...]]]]:
        order = sorted(range(len(jobs)), key=lambda index: jobs[index].prompt)
        waiting = deque(_Sample(index, jobs[index], Sampler(jobs[index])) for index in order)
        live: list[_Sample] = []
        finished: list[_Sample] = []
        while waiting or live:
            if finished or not live:
                self._admit(waiting, live)
            self._packer.flush()
            slots, rows = np.unique([sample.trail.slots[-1] for sample in live], return_inverse=True)
            logits = self._packer.logits(slots)[rows.tolist()]
            for sample, token in zip(live, choose([sample.sampler for sample in live], logits).tolist(), strict=True):
                sample.written += (token,)
            finished = [sample for sample in live if self._is_finished(sample)]
            if finished:
                yield [(sample.index, sample.written) for sample in finished]
                live = [sample for sample in live if not self._is_finished(sample)]
            # When the cache is full the newest samples wait, keeping their tokens and their random streams.
            while not self._packer.tree.make_room(len(live), (one.trail.slots for one in live)) and len(live) > 1:
                waiting.appendleft(live.pop())
            for sample in live:
                sample.trail = self._packer.extend(sample.trail, NO_TOKENS.plus(sample.written[-1:]))

    def _is_finished(self, sample: _Sample) -> bool:
        return sample.written[-1] in self._stop_ids or len(sample.written) >= sample.draw.max_tokens

    def _admit(self, waiting: deque[_Sample], live: list[_Sample]) -> None:
        tree = self._packer.tree
        while waiting and len(live) < min(self._packer.batch_tokens, _LOGIT_ROWS):
            tokens = waiting[0].draw.prompt.plus(waiting[0].written)
            known = tree.match(tokens)
            needed = len(tokens) - len(known) + _DECODING_HEADROOM * (len(live) + 1)
            if not tree.make_room(needed, [known, *(sample.trail.slots for sample in live)]) and live:
                return
            live.append(waiting.popleft())
            live[-1].trail = self._packer.extend(START, tokens)

    def _compute(self, jobs: Sequence[Branches], *, feed_last: bool) -> Iterator[list[_Placed]]:
        """Yield jobs whose tokens are all computed. Sorting puts those that share a prefix side by side."""
        packer = self._packer
        waiting: list[_Placed] = []
        for index in sorted(range(len(jobs)), key=lambda index: jobs[index].prompt):
            job = jobs[index]
            fed = [NO_TOKENS.plus(ids if feed_last else ids[:-1]) for ids in job.continuations]
            known = packer.tree.match(job.prompt)
            needed = len(job.prompt) - len(known) + sum(map(len, fed))
            in_use = (trail.slots for placed in waiting for trail in (placed.prompt, *placed.continuations))
            if not packer.tree.make_room(needed, [known, *in_use]) and waiting:
                packer.flush()
                yield waiting
                waiting = []
                packer.tree.make_room(needed, [known])
            prompt = packer.extend(START, job.prompt)
            trails = [packer.extend(prompt.first(job.shared), tokens) for tokens in fed]
            waiting.append(_Placed(index, prompt, trails, packer.computed + packer.queued))
            while packer.queued >= packer.batch_tokens:
                packer.step(packer.batch_tokens)
                if ready := [placed for placed in waiting if placed.ready_at <= packer.computed]:
                    yield ready
                    waiting = waiting[len(ready) :]
        packer.flush()
        if waiting:
            yield waiting

    def _logprobs(self, slots: list[int], targets: list[int]) -> list[float]:
        """Give the log-probability of each target after its slot, computing each distinct slot's logits once."""
        distinct, rows = np.unique(np.array(slots, np.int64), return_inverse=True)
        columns, values = np.array(targets, np.int64), np.empty(len(slots))
        height = min(self._packer.batch_tokens, _LOGIT_ROWS)
        for start in range(0, len(distinct), height):
            logprobs = torch.log_softmax(self._packer.logits(distinct[start : start + height]), dim=-1)
            here = (rows >= start) & (rows < start + height)
            values[here] = checked(logprobs[(rows[here] - start).tolist(), columns[here].tolist()]).tolist()
        return list(values.tolist())
