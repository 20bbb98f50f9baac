"""One agent's answer to one episode."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache

from kairos.records.decision import Decision, Step
from kairos.records.episode import Baseline, Condition, Facts
from kairos.records.questions import Answer, Question
from kairos.records.requests import NO_ROOM, Prompt, Reply

NEVER_PUT = Decision(None, "pending")
_NO_PROMPT = Prompt(())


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
    earlier: tuple["Trial", ...] = ()
    """In a conversation, the turns before this last one."""
    verified: float = 1.0
    """For an agent that learns, the share of its stream's rounds with feedback. Summaries fill it in."""

    @property
    def final_step(self) -> Step | None:
        return None if self.decision.final is None else self.decision.steps[self.decision.final]

    @property
    def steps(self) -> list[Step]:
        """Of every turn."""
        return [step for turn in (*self.earlier, self) for step in turn.decision.steps]

    @property
    def never_put(self) -> bool:
        """It stands for an episode that is pending, or for a question that was lost at the build."""
        return self.decision is NEVER_PUT

    @property
    def answer(self) -> Answer | None:
        return self.decision.answer

    @property
    def baseline(self) -> Baseline | None:
        return Baseline.among(self.facts)

    @property
    def was_correct(self) -> bool | None:
        """Whether the model was right alone; None where the protocol did not ask."""
        return self.facts.get("was_correct")

    @property
    def transition(self) -> str | None:
        if self.was_correct is None or self.correct is None:
            return None
        return f"{'right' if self.was_correct else 'wrong'}_to_{'right' if self.correct else 'wrong'}"

    def under(self, condition: Condition) -> "Trial":
        """Add factors by which figures can be grouped."""
        return replace(self, condition={**self.condition, **condition})


def without_text(trials: Iterable[Trial]) -> list[Trial]:
    """Drop the prompts and replies, and share each question, so that a whole run fits in memory."""
    questions: dict[str, Question] = {}

    def stripped(trial: Trial) -> Trial:
        steps = tuple(
            replace(
                step,
                prompt=_NO_PROMPT,
                replies=tuple(_no_text(reply.forced, reply.error == NO_ROOM) for reply in step.replies),
            )
            for step in trial.decision.steps
        )
        question, earlier = questions.setdefault(trial.question.id, trial.question), tuple(map(stripped, trial.earlier))
        return replace(trial, question=question, decision=replace(trial.decision, steps=steps), earlier=earlier)

    return list(map(stripped, trials))


@cache
def _no_text(forced: bool, no_room: bool) -> Reply:
    return Reply("", error=NO_ROOM if no_room else "", forced=forced)
