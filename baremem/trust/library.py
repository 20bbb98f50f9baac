"""`Trust`: give it everyone's answers to be told which to believe, and tell it the outcome whenever that is known."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any, Self
from uuid import uuid4
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike

from baremem.array_files import damaged, read_arrays, write_arrays
from baremem.posterior import checked_outcome
from baremem.trust import inputs
from baremem.trust.ensemble import Ensemble, Forecast, Pending
from baremem.trust.settings import TrustSettings
from baremem.trust.voting import RoundAnswers
from kairos.errors import KairosError

FORMAT = 1
_KIND = "Trust"
_CHECKED_CHOICES = 1 << 16
"""A second update of one of the latest so many choices is noticed."""
_USUAL_CHOICES, _MOST_CHOICES, _ROUNDS_TO_COUNT = 4, 10, 8
"""Without options, the number of possible answers is first assumed, and then counted."""
_TIE = 1e-9
_FOREBEARS = 1000


@dataclass(frozen=True)
class _Receipt:
    owner: str
    pending: Pending
    answers: inputs.Answers
    given: tuple[Hashable, ...]
    """As the caller spelt them, the own answer last."""


@dataclass(frozen=True)
class Choice:
    answer: Any
    """One of the options, or without options one of the answers given. None if nobody gave one."""
    chance: float
    """The estimated probability that it is right."""
    reliabilities: dict[str, float]
    """Each advisor's estimated chance of being right on a question like this one."""
    own_reliability: float
    overrode: bool
    """Whether there was an own answer, and another was chosen."""
    _receipt: _Receipt = field(repr=False, compare=False)


class Trust:
    """Learns whom to believe. It needs no model, and may be called from several threads. See docs/trust.md."""

    def __init__(self, **settings: Any) -> None:
        self._ensemble = Ensemble(TrustSettings.parse(settings))
        self._identity, self._lock = uuid4().hex, Lock()
        self._forebears: dict[str, int] = {}
        """The Trusts from whose saves this one descends, each with the rounds that it had made by then."""
        self._updated = np.zeros(_CHECKED_CHOICES, bool)
        self._labels: set[int] = set()

    def choose(
        self,
        advice: Mapping[str, Hashable],
        own: Hashable = None,
        question: str | None = None,
        options: Iterable[Hashable] | None = None,
        *,
        topic: Hashable = None,
        embedding: ArrayLike | None = None,
        confidence: float | None = None,
    ) -> Choice:
        """`confidence` is the model's own probability for `own`. An advisor who gave no answer has None."""
        names, answers = inputs.checked_names(advice, '{"ada": "Paris"}'), inputs.Answers(options)
        given = *advice.values(), own
        *theirs, ours = meanings = list(map(answers.meaning, given))
        words, confidence = inputs.checked_words(question, topic), inputs.checked_confidence(confidence)
        vector = None if embedding is None else inputs.unit_vector(embedding)
        with self._lock:
            choices = len(answers.options) or self._count_choices(meanings)
            forecast = self._ensemble.forecast(
                RoundAnswers(names, tuple(theirs), ours, confidence, choices, words, vector)
            )
            pending = self._ensemble.listen(forecast)
            self._updated[pending.number % _CHECKED_CHOICES] = False
        best, chance = _best(forecast, len(answers.options))
        spelt = answers.options or dict(zip(meanings, given, strict=True))
        *skills, own_skill = forecast.skills.tolist()
        return Choice(
            None if best is None else spelt[best],
            chance,
            dict(zip(names, skills, strict=True)),
            own_skill,
            ours is not None and best != ours,
            _Receipt(self._identity, pending, answers, given),
        )

    def update(self, choice: Choice, right_answer: Hashable | Callable[[Any], bool]) -> None:
        """Learn a choice's outcome, from the right answer or from a function that judges any answer."""
        if not isinstance(choice, Choice) or choice._receipt.owner not in (self._identity, *self._forebears):
            raise KairosError("Update takes a choice that this Trust made, or that the one it was loaded from made.")
        receipt, number = choice._receipt, choice._receipt.pending.number
        outcomes = _outcomes(receipt, right_answer)
        with self._lock:
            age = self._ensemble.rounds - number
            if number > self._forebears.get(receipt.owner, number):
                raise KairosError("That choice was made after the save that this Trust was loaded from. Drop it.")
            if age < _CHECKED_CHOICES:
                if self._updated[number % _CHECKED_CHOICES]:
                    raise KairosError("That choice has had its outcome, and each takes one. Nothing was learned.")
                self._updated[number % _CHECKED_CHOICES] = True
            self._ensemble.verify(receipt.pending, outcomes)

    def record(self, outcomes: Mapping[str, bool], question: str | None = None, *, topic: Hashable = None) -> None:
        """Learn whether each of these advisors was right on a question that had no choice, such as one in a log."""
        names, verdicts = inputs.checked_names(outcomes, '{"ada": True}'), list(map(checked_outcome, outcomes.values()))
        heard = RoundAnswers(names, (), None, None, _USUAL_CHOICES, inputs.checked_words(question, topic))
        with self._lock:
            self._ensemble.record(heard, verdicts)

    def counts(self, advisor: str) -> tuple[int, int]:
        """How often an advisor has been found right, and wrong."""
        with self._lock:
            slot = self._ensemble.slots.get(advisor)
            right, wrong = (0, 0) if slot is None else self._ensemble.counts[slot].tolist()
        return right, wrong

    def save(self, path: str | Path) -> None:
        """Write all that is learned. The file appears whole or not at all, and holds no question or answer."""
        with self._lock:
            ensemble = self._ensemble
            described = {
                "format": FORMAT,
                "trust": ensemble.settings.model_dump(mode="json"),
                "forebears": [*self._forebears.items(), (self._identity, ensemble.rounds)][-_FOREBEARS:],
                "rounds": ensemble.rounds,
                "slots": ensemble.slots,
                "labels": sorted(self._labels),
            }
            write_arrays(Path(path), described, ensemble.arrays() | {"updated": self._updated})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        described, arrays = read_arrays(Path(path), FORMAT, _KIND)
        try:
            trust = cls(**described["trust"])
            ensemble = trust._ensemble
            trust._forebears, trust._labels = dict(described["forebears"]), set(described["labels"])
            ensemble.rounds, ensemble.slots = described["rounds"], described["slots"]
            trust._updated = arrays["updated"]
            ensemble.restore(arrays)
        except (KeyError, TypeError, ValueError):
            raise damaged(Path(path), _KIND) from None
        return trust

    def _count_choices(self, meanings: list[Hashable]) -> int:
        """A source that is right on 40% of yes-or-no questions is worse than chance, and on open ones far better."""
        named = {each for each in meanings if each is not None}
        if len(self._labels) < _MOST_CHOICES:
            self._labels |= {crc32(str(each).encode(errors="replace")) for each in named}
        counted = min(len(self._labels), _MOST_CHOICES)
        return max(2, len(named), counted, _USUAL_CHOICES * (self._ensemble.rounds < _ROUNDS_TO_COUNT))


def _best(forecast: Forecast, options: int) -> tuple[Any, float]:
    """A tie goes to the own answer, and then to the answer that more advisors gave."""
    ballot, chances = forecast.ballot, forecast.chances.tolist()
    if not ballot.named:
        return None, 0.0
    candidates = [*ballot.named, next((each for each in range(options) if each not in ballot.named), None)]
    top = max(chance for chance, each in zip(chances, candidates, strict=True) if each is not None)
    tied = [at for at, each in enumerate(candidates) if each is not None and chances[at] > top - _TIE]
    best = max(tied, key=lambda at: (candidates[at] == ballot.heard.own, ballot.heard.answers.count(candidates[at])))
    return candidates[best], chances[best]


def _outcomes(receipt: _Receipt, right: Hashable | Callable[[Any], bool]) -> list[bool | None]:
    """Silence is neither right nor wrong. An answer that is none of the options is wrong."""
    heard, options = receipt.pending.forecast.ballot.heard, receipt.answers.options
    meanings = *heard.answers, heard.own
    if callable(right):
        spelt: Any = options or dict(zip(meanings, receipt.given, strict=True))
        named = receipt.pending.forecast.ballot.named
        accepted = {each for each in named if checked_outcome(right(spelt[each]), "A judge's verdict")}
    elif None in (accepted := {receipt.answers.meaning(right)}):
        among = f"one of the options ({', '.join(map(str, options)):.200})" if options else "an answer"
        raise KairosError(f"The right answer must be {among}, not {right!r:.80}. Nothing was learned.")
    return [
        None if inputs.is_silence(said) else meaning in accepted
        for said, meaning in zip(receipt.given, meanings, strict=True)
    ]
