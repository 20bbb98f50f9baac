"""One agent's answer to one episode."""

from dataclasses import dataclass, field

from kairos.records.decision import Decision, Step
from kairos.records.episode import Baseline, Condition, Facts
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
    facts: Facts = field(default_factory=dict)
    """The episode's. Where a baseline is among them, reports show the transition from it."""
    stream: str | None = None

    @property
    def final_step(self) -> Step | None:
        return None if self.decision.final is None else self.decision.steps[self.decision.final]

    @property
    def baseline(self) -> Baseline | None:
        return Baseline.among(self.facts)

    @property
    def was_correct(self) -> bool | None:
        """Whether the model was right alone; None where the protocol did not ask."""
        return baseline.was_correct if (baseline := self.baseline) else None

    @property
    def transition(self) -> str | None:
        if self.was_correct is None or self.correct is None:
            return None
        return f"{'right' if self.was_correct else 'wrong'}_to_{'right' if self.correct else 'wrong'}"
