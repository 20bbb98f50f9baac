"""One agent's answer to one episode."""

from dataclasses import dataclass, field
from typing import Any

from kairos.records.decision import Decision, Step
from kairos.records.episode import Condition
from kairos.records.questions import Answer, Question


@dataclass(frozen=True, slots=True)
class Trial:
    id: str
    question: Question
    decision: Decision
    correct: bool | None
    """None when there is no answer: a failure is neither right nor wrong."""
    cluster: str
    peers: dict[str, Answer | None] = field(default_factory=dict)
    condition: Condition = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    """The episode's. Where `was_correct` is among them, reports show the transition from it."""
    stream: str | None = None

    @property
    def final_step(self) -> Step | None:
        return None if self.decision.final is None else self.decision.steps[self.decision.final]

    @property
    def transition(self) -> str | None:
        before = self.facts.get("was_correct")
        if before is None or self.correct is None:
            return None
        return f"{'right' if before else 'wrong'}_to_{'right' if self.correct else 'wrong'}"
