"""`Trust` as an agent, under any protocol."""

from collections.abc import Sequence
from typing import cast

from pydantic import Field

from baremem.trust.library import Choice, Trust
from baremem.trust.settings import TrustSettings
from kairos.agents.own_votes import BASELINE, Judge, LearningVote, Voter
from kairos.agents.votes import meaning
from kairos.records.decision import Step
from kairos.records.episode import Situation
from kairos.records.questions import Answer, Task


class TrustOptions(TrustSettings):
    own: bool = Field(True, description="Whether the model answers too. Without that, only the peers are weighed.")
    category: bool = Field(False, description="Whether a question's category is given as its topic.")


class _Truster(Voter):
    def __init__(self, options: TrustOptions) -> None:
        self._trust, self._by_category = Trust(**options.model_dump(exclude={"own", "category"})), options.category
        self._awaiting: dict[Task, tuple[Choice, dict[object, Answer | None]]] = {}

    def vote(self, situation: Situation, own: Step | None) -> tuple[Answer | None, dict[str, float]]:
        task, given = situation.task, [*(each.answer for each in situation.advice), own.answer if own else None]
        spellings = {meaning(answer, task): answer for answer in given}
        # In a tuple, since a free answer's meaning may depend on letter case, which `Trust` ignores.
        labels = {each: each if task.options or each is None else (each,) for each in spellings}
        *theirs, ours = (labels[meaning(answer, task)] for answer in given)
        choice = self._trust.choose(
            dict(zip((each.peer for each in situation.advice), theirs, strict=True)),
            ours,
            task.text,
            range(len(task.options)) or None,
            topic=task.category if self._by_category else None,
            confidence=own.confidence if own else None,
        )
        answers: dict[object, Answer | None] = {labels[each]: answer for each, answer in spellings.items()}
        self._awaiting[task] = choice, answers
        return answers.get(choice.answer, choice.answer), choice.reliabilities

    def learn(self, task: Task, judge: Judge) -> None:
        if task in self._awaiting:
            choice, answers = self._awaiting.pop(task)
            self._trust.update(choice, lambda label: judge(cast(Answer, answers[label])))


class TrustAgent(LearningVote[TrustOptions]):
    """The model answers alone, and `Trust` chooses among its answer and the peers'."""

    options_type = TrustOptions
    baseline = BASELINE

    def new_voter(self) -> Voter:
        return _Truster(self.options)

    def own_answers(self, questions: Sequence[Situation]) -> Sequence[Step | None]:
        return super().own_answers(questions) if self.options.own else [None] * len(questions)
