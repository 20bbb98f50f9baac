"""Baselines that count the peers' answers. A model that does no better than these has learned nothing more."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import log

from kairos.agents.base import Agent
from kairos.agents.prompted import Solo
from kairos.agents.reader import Reader
from kairos.agents.tally import heaviest, plurality
from kairos.answers.free import canonical
from kairos.records.decision import Decision, Step
from kairos.records.episode import Feedback, Round, Situation
from kairos.records.questions import Answer, Task
from kairos.settings import Settings

_FREE_CHOICES = 4


def choices_of(task: Task) -> int:
    """A free answer is weighed as if it were one of a few options."""
    return len(task.options) or _FREE_CHOICES


def log_odds(rate: float, task: Task) -> float:
    """What a source that is right at this rate adds to its answer. It is 0 at chance."""
    return log((choices_of(task) - 1) * rate / (1 - rate))


def meaning(answer: Answer | None, task: Task) -> Answer | None:
    """Equal for the spellings of one free answer."""
    return canonical(answer, task.kind) if isinstance(answer, str) else answer


@dataclass
class Records:
    """How often each peer's answer was verified, and found right."""

    right: Counter[str] = field(default_factory=Counter)
    seen: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, history: Iterable[Round]) -> "Records":
        records = cls()
        for past in history:
            for advice in past.advice:
                if past.outcome is not None and advice.answer is not None:
                    records.add(advice.peer, advice.answer == past.outcome)
        return records

    def add(self, peer: str, correct: bool) -> None:
        self.seen[peer] += 1
        self.right[peer] += correct

    def rate(self, peer: str) -> float:
        """The share right, with one right and one wrong answer assumed, so that a stranger stands at one half."""
        return (self.right[peer] + 1) / (self.seen[peer] + 2)


class Majority(Agent):
    """The peers' most common answer."""

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        return [self._vote(situation) for situation in situations]

    def _vote(self, situation: Situation, *own: Step) -> Decision:
        answers = [*(advice.answer for advice in situation.latest_advice), *(step.answer for step in own)]
        votes = [(answer, 1.0) for answer in answers if answer is not None]
        if not votes:
            return Decision.of(*own) if own else Decision.abstain()
        return Decision(plurality(votes, situation.task.kind, (self.reader.seed, situation.key)), steps=own)


class MajorityWithOwn(Majority):
    """The most common answer among the peers and the model answering alone."""

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        alone = Solo(self.reader).answer(situations)
        return [self._vote(situation, *own.steps) for situation, own in zip(situations, alone, strict=True)]


class BestRecord(Agent):
    """Copies the peer with the best verified record: from feedback in a stream, otherwise from the history."""

    learns = True

    def __init__(self, reader: Reader, options: Settings | None = None) -> None:
        super().__init__(reader, options)
        self._records = Records()

    def observe(self, feedback: Feedback) -> None:
        for advice in feedback.situation.latest_advice:
            if advice.answer is not None:
                self._records.add(advice.peer, feedback.correct(advice.answer))

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        return [self._decide(situation) for situation in situations]

    def _decide(self, situation: Situation) -> Decision:
        answers = {advice.peer: advice.answer for advice in situation.latest_advice if advice.answer is not None}
        if not answers:
            return Decision.abstain()
        records = self._records if self._records.seen else Records.of(situation.history)
        rates = {peer: records.rate(peer) for peer in answers}
        trusted = str(heaviest(dict(rates.items()), (self.reader.seed, situation.key)))
        return Decision(self._choose(situation, answers, rates, trusted), details={"trusted": trusted})

    def _choose(self, situation: Situation, answers: dict[str, Answer], rates: dict[str, float], best: str) -> Answer:
        return answers[best]


class WeightedVote(BestRecord):
    """Weighs each peer by the log-odds of its record, which is optimal for peers who err independently."""

    def _choose(self, situation: Situation, answers: dict[str, Answer], rates: dict[str, float], best: str) -> Answer:
        votes = [(answers[peer], log_odds(rate, situation.task)) for peer, rate in rates.items()]
        return plurality(votes, situation.task.kind, (self.reader.seed, situation.key))
