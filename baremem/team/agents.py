"""What the lead does with the reports on a task's last sub-task."""

from collections.abc import Sequence

from kairos.agents.base import Agent
from kairos.records.decision import Decision
from kairos.records.episode import Situation


class LastReport(Agent):
    """Commits the answer of whoever spoke last, without a model call."""

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        heard = (each.later_advice or each.advice for each in situations)
        answers = (advice[-1].answer if advice else None for advice in heard)
        return [Decision.abstain() if answer is None else Decision(answer) for answer in answers]
