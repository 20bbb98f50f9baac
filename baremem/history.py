"""A history's verified rounds as a short stream, for protocols that give no feedback of their own."""

from dataclasses import dataclass

from kairos.answers.free import canonical
from kairos.answers.grading import grade
from kairos.records.decision import Decision
from kairos.records.episode import Feedback, Round, Situation
from kairos.records.questions import Answer, Question
from kairos.seeding import digest


@dataclass(frozen=True)
class VerifiedRound:
    situation: Situation
    outcome: Answer

    def feedback(self, decision: Decision) -> Feedback:
        answers = [*(advice.answer for advice in self.situation.advice), *(step.answer for step in decision.steps)]
        return Feedback(self.situation, {answer: self.is_right(answer) for answer in answers if answer is not None})

    def is_right(self, answer: Answer) -> bool:
        task = self.situation.task
        if task.kind == "code":  # A round has no tests to run.
            return canonical(str(answer), "code") == canonical(str(self.outcome), "code")
        return grade(Question("", task.text, task.options, self.outcome, task.kind), answer)


def verified_rounds(history: tuple[Round, ...]) -> list[VerifiedRound]:
    return [
        VerifiedRound(Situation(digest("round", past.task.text), past.task, past.advice), past.outcome)
        for past in history
        if past.outcome is not None
    ]
