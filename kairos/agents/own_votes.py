"""Votes that count the model's own answer, and learn from outcomes how much each source is worth."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from kairos.agents.base import Agent, Options
from kairos.agents.prompted import Solo
from kairos.agents.reader import Reader
from kairos.agents.tally import heaviest, plurality
from kairos.agents.votes import Records, log_odds, meaning
from kairos.records.decision import Decision, Step
from kairos.records.episode import Feedback, Round, Situation
from kairos.records.questions import Answer, Task
from kairos.seeding import digest

BASELINE = "weighted-vote-own"
"""The strongest simple rival of any agent that learns whom to trust."""
_OWN = ""
_WINS_TIES = 1e-9

Judge = Callable[[Answer], bool]


class Voter(ABC):
    @abstractmethod
    def vote(self, situation: Situation, own: Step | None) -> tuple[Answer | None, dict[str, float]]:
        """Return the answer, and each peer's reliability."""

    @abstractmethod
    def learn(self, task: Task, judge: Judge) -> None:
        """Learn the outcome of the last vote on this task."""


class LearningVote(Agent[Options]):
    """Has the model answer alone, and leaves the rest to a voter. The voter learns from feedback in a stream, and
    otherwise from the verified rounds of each situation's history."""

    learns = True

    def __init__(self, reader: Reader, options: Options | None = None) -> None:
        super().__init__(reader, options)
        self._stream: Voter | None = None
        self._prepared: dict[Situation, Step | None] = {}

    @abstractmethod
    def new_voter(self) -> Voter: ...

    def own_answers(self, questions: Sequence[Situation]) -> Sequence[Step | None]:
        return [decision.steps[0] for decision in Solo(self.reader).answer(questions)]

    def prepare(self, situations: Sequence[Situation]) -> None:
        self._stream, self._prepared = self._stream or self.new_voter(), {}
        self._prepared = self._alone(situations)

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        pasts = [[] if self._stream else verified_rounds(each.history) for each in situations]
        own = self._alone([*situations, *(seen for past in pasts for seen, _ in past)])
        decisions = []
        for situation, past in zip(situations, pasts, strict=True):
            steps = [own[_bare(each)] for each in (*(seen for seen, _ in past), situation)]
            if any(step and step.status == "pending" for step in steps):
                decisions.append(Decision(None, "pending"))
                continue
            voter = self._stream or self.new_voter()
            for (seen, outcome), step in zip(past, steps, strict=False):
                voter.vote(seen, step)
                voter.learn(seen.task, partial(_matches, seen.task, outcome))
            decisions.append(self._decide(voter, situation, steps[-1]))
        return decisions

    def observe(self, feedback: Feedback) -> None:
        if self._stream:
            self._stream.learn(_bare(feedback.situation).task, feedback.correct)

    def _alone(self, situations: Sequence[Situation]) -> dict[Situation, Step | None]:
        bare = list(dict.fromkeys(map(_bare, situations)))
        missing = [each for each in bare if each not in self._prepared]
        fresh = dict(zip(missing, self.own_answers(missing), strict=True))
        return {each: fresh[each] if each in fresh else self._prepared[each] for each in bare}

    def _decide(self, voter: Voter, situation: Situation, own: Step | None) -> Decision:
        answer, reliabilities = voter.vote(replace(_bare(situation), advice=situation.latest_advice), own)
        if answer is None:
            return Decision.of(own) if own else Decision.abstain()
        trusted = reliabilities and heaviest(dict(reliabilities.items()), (self.reader.seed, situation.key))
        return Decision(answer, steps=(own,) if own else (), details={"trusted": trusted} if trusted else {})


class RecordVoter(Voter):
    """The voter of `weighted-vote-own`."""

    def __init__(self, seed: int) -> None:
        self._seed, self._records = seed, Records()
        self._awaiting: dict[Task, dict[str, Answer]] = {}

    def vote(self, situation: Situation, own: Step | None) -> tuple[Answer | None, dict[str, float]]:
        task = situation.task
        given = {each.peer: each.answer for each in situation.advice} | {_OWN: own.answer if own else None}
        answers = self._awaiting[task] = {name: answer for name, answer in given.items() if answer is not None}
        rates = {name: self._records.rate(name) for name in answers}
        votes = [
            (answers[name], max(0.0, log_odds(rates[name], task)) + _WINS_TIES * (name == _OWN)) for name in answers
        ]
        rates.pop(_OWN, None)
        return plurality(votes, task.kind, (self._seed, situation.key)) if votes else None, rates

    def learn(self, task: Task, judge: Judge) -> None:
        for name, answer in self._awaiting.pop(task, {}).items():
            self._records.add(name, judge(answer))


class WeightedVoteWithOwn(LearningVote):
    """Weighs the peers and the own answer by the log-odds of their records. One at or below chance has no vote."""

    def new_voter(self) -> Voter:
        return RecordVoter(self.reader.seed)


def verified_rounds(history: tuple[Round, ...]) -> list[tuple[Situation, Answer]]:
    """The rounds that have an outcome, as a short stream, for protocols that give no feedback of their own."""
    return [
        (Situation(digest("round", past.task.text), past.task, past.advice), past.outcome)
        for past in history
        if past.outcome is not None
    ]


def _bare(situation: Situation) -> Situation:
    """Without all that was said, so that the own answer is no echo of it."""
    return Situation(situation.key, replace(situation.task, turns=(), remark=""))


def _matches(task: Task, outcome: Answer, answer: Answer) -> bool:
    return meaning(answer, task) == meaning(outcome, task)
