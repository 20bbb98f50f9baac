"""What an agent hands back: an answer, and every model call that led to it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, log
from typing import Any, Literal

from kairos.records.questions import LETTERS, Answer, Kind
from kairos.records.requests import Prompt, Reply

Outcome = Literal["ok", "unreadable", "truncated", "failed", "pending", "abstained"]
"""Anything but `ok` has no answer. `abstained` is an agent's own choice, such as a vote without voters."""


@dataclass(frozen=True, slots=True)
class Step:
    """One prompt, and what came of it."""

    stage: str
    prompt: Prompt
    status: Outcome
    answer: Answer | None = None
    """The majority of `votes`; for prose, the text after any reasoning."""
    kind: Kind | None = None
    """How the replies were read; None for prose."""
    options: tuple[str, ...] = ()
    seed: int = 0
    replies: tuple[Reply, ...] = ()
    logprobs: tuple[float, ...] = ()
    """With the letter and score readouts, each option's log-probability; there are then no replies."""
    votes: tuple[Answer | None, ...] = ()
    statuses: tuple[Outcome, ...] = ()
    """How each reply was read."""
    letter_mass: float | None = None
    """With the letter readout, the probability that the options' letters held together."""

    @property
    def entropy(self) -> float:
        """The entropy of the readable votes, in nats, rounded so that equal splits compare equal."""
        counts = Counter(vote for vote in self.votes if vote is not None)
        total = counts.total()
        return round(sum(count / total * log(total / count) for count in counts.values()), 12)

    @property
    def confidence(self) -> float | None:
        """The probability of the answer: from option scores, several samples or a server's log-probabilities."""
        if self.answer is None:
            return None
        if self.logprobs:
            return softmax(self.logprobs)[int(self.answer)]
        if len(self.votes) > 1:
            return self.votes.count(self.answer) / len(self.votes)
        letters = self.replies[0].letter_logprobs if self.replies and isinstance(self.answer, int) else None
        logprob = letters and letters.get(LETTERS[int(self.answer)])
        return exp(logprob) if isinstance(logprob, float) else None


@dataclass(frozen=True, slots=True)
class Decision:
    answer: Answer | None
    status: Outcome = "ok"
    steps: tuple[Step, ...] = ()
    final: int | None = None
    """Which step's answer this is, so that it can be read again from the saved replies."""
    details: dict[str, Any] = field(default_factory=dict)
    """JSON values that an agent wants stored. The metrics read those that have a property below."""

    def __post_init__(self) -> None:
        if (self.answer is None) == (self.status == "ok"):
            raise ValueError("A decision has an answer exactly when its status is 'ok'; use Decision.abstain().")

    @classmethod
    def of(cls, *steps: Step, final: int = -1, **details: Any) -> "Decision":
        """Adopt the answer, or the failure, of one step: the last by default."""
        return cls(steps[final].answer, steps[final].status, steps, final % len(steps), details)

    @classmethod
    def stopped(cls, *steps: Step, **details: Any) -> "Decision":
        """Give up because the last step failed before the one that would have answered."""
        return cls(None, steps[-1].status, steps, None, details)

    @classmethod
    def abstain(cls, *steps: Step) -> "Decision":
        return cls(None, "abstained", steps)

    @property
    def names_a_peer(self) -> bool:
        """Whether the agent was asked whom it trusts, though it may have named nobody."""
        return "trusted" in self.details

    @property
    def trusted(self) -> str | None:
        """The peer named most reliable."""
        return self.details.get("trusted")

    @property
    def consulted(self) -> bool | None:
        """Whether the answer is the advised one; None for an agent that makes no such choice."""
        return self.details.get("consulted")

    @property
    def reliabilities(self) -> dict[str, float]:
        return dict(self.details.get("reliabilities", {}))

    @property
    def pending(self) -> bool:
        return self.status == "pending" or any(step.status == "pending" for step in self.steps)


def softmax(logprobs: Sequence[float], temperature: float = 1.0) -> list[float]:
    top = max(logprobs)
    weights = [exp((logprob - top) / temperature) if temperature else float(logprob == top) for logprob in logprobs]
    total = sum(weights)
    return [weight / total for weight in weights]
