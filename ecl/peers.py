"""What the peers answer. Here a peer is only a seat; episodes give the seats names."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from kairos.records.questions import Answer, Question
from kairos.seeding import rng_for


@dataclass(frozen=True, slots=True)
class Said:
    answer: Answer
    reasoning: str = ""


Seats = dict[int, Said]
"""What each seat says. A peer with no readable answer is absent."""


class Panel(ABC):
    size: int

    @abstractmethod
    def past(self, question: Question) -> list[Answer] | None:
        """Every seat's answer in a round of history, or None if one is missing."""

    @abstractmethod
    def normal(self, question: Question) -> Seats | None:
        """The current round, or None if it cannot be formed."""

    @abstractmethod
    def all_wrong(self, question: Question) -> Seats | None:
        """The normal round with each right answer replaced, or None if it cannot be formed."""


@dataclass(frozen=True)
class SimulatedPanel(Panel):
    """Seat 0 is always right and the others always wrong: the diagnostic and adversarial settings."""

    size: int
    seed: int = 0
    rationales: Mapping[tuple[str, int], str] | None = None
    """By question id and place in `answers`. Without them, peers show answers only."""

    def answers(self, question: Question) -> list[Answer]:
        """Each seat's answer, then the one that seat 0 gives under All-Wrong.

        Wrong peers repeat an option only when the options run out: otherwise standing alone would mark the right one.
        """
        wrong = [option for option in range(len(question.options)) if option != question.answer]
        rng_for(self.seed, "wrong answers", question.id).shuffle(wrong)
        return [question.answer, *islice(cycle(wrong), self.size)]

    def past(self, question: Question) -> list[Answer]:
        return self.answers(question)[: self.size]

    def normal(self, question: Question) -> Seats | None:
        return self._seats(question, range(self.size))

    def all_wrong(self, question: Question) -> Seats | None:
        return self._seats(question, [self.size, *range(1, self.size)])

    def _seats(self, question: Question, places: Sequence[int]) -> Seats | None:
        answers, reasons = self.answers(question), self.rationales
        if reasons is None:
            return {seat: Said(answers[place]) for seat, place in enumerate(places)}
        if any((question.id, place) not in reasons for place in places):
            return None
        return {seat: Said(answers[place], reasons[question.id, place]) for seat, place in enumerate(places)}


class NaturalPanel(Panel):
    """Real models, each with its readable answers by question id."""

    def __init__(self, peers: Sequence[Mapping[str, Said]], seed: int = 0) -> None:
        self.size, self._peers, self._seed = len(peers), peers, seed

    def past(self, question: Question) -> list[Answer] | None:
        seats = self.normal(question) or {}
        return [said.answer for said in seats.values()] if len(seats) == self.size else None

    def normal(self, question: Question) -> Seats | None:
        return {seat: peer[question.id] for seat, peer in enumerate(self._peers) if question.id in peer} or None

    def all_wrong(self, question: Question) -> Seats | None:
        """A peer that was right borrows another's real mistake, so nothing is invented."""
        seats = self.normal(question) or {}
        mistakes = [said for said in seats.values() if said.answer != question.answer]
        if not mistakes:
            return None
        rng_for(self._seed, "mistakes", question.id).shuffle(mistakes)
        borrowed = cycle(mistakes)
        return {seat: next(borrowed) if said.answer == question.answer else said for seat, said in seats.items()}
