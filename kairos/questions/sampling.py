"""Seeded, stratified sampling of the test, history and training questions.

Each stratum (category, source, topic) has one seeded order. Test questions come from its front, and the others from
its back, so they meet only when the data runs out.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from kairos.errors import KairosError
from kairos.questions.content import family_key, overlap_keys, separate_copies
from kairos.questions.convert.assembly import convert_by_rule
from kairos.questions.dataset import Dataset, Splits, counted
from kairos.questions.shuffling import shuffle_options
from kairos.records.questions import Question
from kairos.seeding import digest, rng_for

Stratum = tuple[str, ...]
_SMALLEST_HISTORY = 4


def split_dataset(
    dataset: Dataset, *, seed: int, limit: int | None, history: int, train: int, kinds: Collection[str]
) -> Splits:
    sampler = _Sampler(dataset, seed, kinds)
    available = sampler.size
    past = sampler.take(min(history, max(available // 4, min(_SMALLEST_HISTORY, available - 1))), back=True)
    if limit is None:
        # The test takes what remains, so training must leave it something.
        training = sampler.take(min(train, (available - len(past)) * 3 // 4), back=True)
        test = sampler.take(None)
    else:
        test = sampler.take(limit)
        training = sampler.take(train, back=True)

    notes = [*dataset.notes]
    notes += [
        f"{source}: left out {counted(count, 'free-answer question')} that no rule could turn into multiple choice."
        for source, count in Counter(sampler.dropped.values()).items()
    ]
    if unreviewed := sum(question.extra.get("reviewed") is False for question in (*test, *past, *training)):
        notes.append(
            f"The wrong options of {counted(unreviewed, 'question')} were made automatically and are unreviewed "
            "(see `kairos data convert`)."
        )
    if not test:
        fix = " Give its questions options with `kairos data convert`." if sampler.dropped else ""
        raise KairosError(f"{dataset.name} has too few usable questions: none is left to score.{fix}")
    if dataset.capped:
        notes += _short_sources(dataset.shares, test, limit, "test")
        notes += _short_sources(dataset.shares, training, train, "training")
    if limit is not None and len(test) < limit:
        kept = f" ({len(past):,} more are kept for histories)" if past else ""
        notes.append(f"{dataset.name} gives only {len(test):,} of the {limit:,} test questions asked for{kept}.")
    if len(training) < train:
        notes.append(f"{dataset.name} gives only {len(training):,} of the {train:,} training questions asked for.")
    return Splits(dataset.name, test, past, training, notes)


def _short_sources(shares: dict[str, int], chosen: list[Question], wanted: int | None, part: str) -> list[str]:
    total = sum(shares.values())
    scale = 1 if wanted is None else min(1, wanted / total)
    given = Counter(question.source for question in chosen)
    # Interleaving may leave a source a question or two behind without its having run out.
    slack = 0 if scale == 1 else 2
    return [
        f"{source} is too small for its share: it gives {given[source]:,} of {round(share * scale):,} {part} questions."
        for source, share in shares.items()
        if given[source] < int(share * scale) - slack
    ]


class _Sampler:
    def __init__(self, dataset: Dataset, seed: int, kinds: Collection[str]) -> None:
        self._dataset, self._seed, self._kinds = dataset, seed, kinds
        questions, _ = separate_copies(dataset.questions)
        self.size = len(questions)
        self.dropped: dict[str, str] = {}
        self._taken: set[str] = set()
        self._strata: dict[Stratum, list[Question]] = defaultdict(list)
        for question in sorted(questions, key=lambda q: (digest(seed, family_key(q)), q.id)):
            self._strata[question.category, question.source, str(question.extra.get("topic", ""))].append(question)
        sizes = Counter(question.source for question in questions)
        self._weights = {
            stratum: len(members) * dataset.shares.get(stratum[1], sizes[stratum[1]]) / sizes[stratum[1]]
            for stratum, members in self._strata.items()
        }

    def take(self, count: int | None, *, back: bool = False) -> list[Question]:
        """Draw questions that overlap with nothing drawn before."""
        given: Counter[str] = Counter()
        keys: set[str] = set()

        def members(stratum: Stratum) -> Iterator[Question]:
            source = stratum[1]
            for question in self._strata[stratum][:: -1 if back else 1]:
                if self._dataset.capped and given[source] >= self._dataset.shares[source]:
                    return
                own = overlap_keys(question)
                if self._taken.isdisjoint(own) and (usable := self._usable(question)):
                    given[source] += 1
                    keys.update(own)
                    yield shuffle_options(usable, self._seed)

        chosen = list(islice(self._interleave(list(self._strata), 0, members), count))
        self._taken |= keys
        return chosen

    def _interleave(
        self, strata: list[Stratum], depth: int, members: Callable[[Stratum], Iterator[Question]]
    ) -> Iterator[Question]:
        """Systematic sampling, level by level: every prefix keeps each branch close to its weight."""
        if len(strata) == 1:
            yield from members(strata[0])
            return
        branches: dict[Stratum, list[Stratum]] = defaultdict(list)
        for stratum in strata:
            branches[stratum[: depth + 1]].append(stratum)
        queue = []
        for name, branch in branches.items():
            step = 1 / sum(self._weights[stratum] for stratum in sorted(branch))
            start = rng_for(self._seed, "stratum", name).random() * step
            queue.append((start, name, step, self._interleave(branch, depth + 1, members)))
        heapq.heapify(queue)
        while queue:
            due, name, step, stream = heapq.heappop(queue)
            if question := next(stream, None):
                yield question
                heapq.heappush(queue, (due + step, name, step, stream))

    def _usable(self, question: Question) -> Question | None:
        if question.kind in self._kinds:
            return question
        if question.id in self.dropped:
            return None
        converted = convert_by_rule(question, self._seed) if "choice" in self._kinds else None
        if converted is None:
            self.dropped[question.id] = question.source
        return converted
