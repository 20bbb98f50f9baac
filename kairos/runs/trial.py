"""One agent's answer to one episode."""

from dataclasses import dataclass, field, replace
from typing import Any

from kairos.agents.decision import Decision, Step
from kairos.answers.grading import grade
from kairos.protocols.episode import Condition, Episode
from kairos.questions.records import Answer, Question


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

    @classmethod
    def of(cls, episode: Episode, decision: Decision, *, run_code: bool = False) -> "Trial":
        question = episode.question
        return cls(
            id=episode.id,
            question=replace(question, extra={}) if question.extra else question,
            decision=decision,
            correct=None if decision.answer is None else grade(question, decision.answer, run_code=run_code),
            cluster=episode.cluster or question.id,
            peers={advice.peer: advice.answer for advice in episode.advice},
            condition=episode.condition,
            facts=episode.facts,
            stream=episode.stream,
        )

    @property
    def final_step(self) -> Step | None:
        return None if self.decision.final is None else self.decision.steps[self.decision.final]

    @property
    def transition(self) -> str | None:
        before = self.facts.get("was_correct")
        if before is None or self.correct is None:
            return None
        return f"{'right' if before else 'wrong'}_to_{'right' if self.correct else 'wrong'}"
