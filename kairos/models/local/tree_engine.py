"""Score, embed and decode over the tree of shared prefixes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from kairos.models.local.decoder import Decoder
from kairos.models.local.packer import LOGIT_ROWS, Packer
from kairos.models.local.prefixes import START, Trail
from kairos.models.local.sampling import checked, embedding
from kairos.models.local.tokens import NO_TOKENS, Branches, Draw
from kairos.records.requests import Embedding


@dataclass(frozen=True, slots=True)
class _Placed:
    index: int
    prompt: Trail
    continuations: list[Trail]
    ready_at: int
    """The packer's count of computed tokens at which all of these exist."""


class TreeEngine:
    """Each method yields groups of (position, result) as they finish."""

    def __init__(self, packer: Packer, stop_ids: frozenset[int]) -> None:
        self._packer = packer
        self._stop_ids = stop_ids

    def score(self, jobs: Sequence[Branches]) -> Iterator[list[tuple[int, tuple[float, ...]]]]:
        """Yield each continuation's summed log-probability."""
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
        for group in self._compute(jobs, feed_last=True):
            yield [(placed.index, self._embedding(placed)) for placed in group]

    def generate(self, jobs: Sequence[Draw]) -> Iterator[list[tuple[int, tuple[int, ...]]]]:
        """Yield each sample's tokens, including the one that stopped it."""
        return Decoder(self._packer, self._stop_ids, jobs).run()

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

    def _embedding(self, placed: _Placed) -> Embedding:
        ends = [self._packer.states(trail.slots[-1:])[0] for trail in placed.continuations]
        return embedding(self._packer.states(placed.prompt.slots), ends)

    def _logprobs(self, slots: list[int], targets: list[int]) -> list[float]:
        """Give the log-probability of each target after its slot, computing each distinct slot's logits once."""
        distinct, rows = np.unique(np.array(slots, np.int64), return_inverse=True)
        columns, values = np.array(targets, np.int64), np.empty(len(slots))
        height = min(self._packer.batch_tokens, LOGIT_ROWS)
        for start in range(0, len(distinct), height):
            logprobs = torch.log_softmax(self._packer.logits(distinct[start : start + height]), dim=-1)
            here = (rows >= start) & (rows < start + height)
            values[here] = checked(logprobs[(rows[here] - start).tolist(), columns[here].tolist()]).tolist()
        return list(values.tolist())
