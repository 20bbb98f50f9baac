"""The records that every protocol produces, and the narrower view of them that an agent gets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from kairos.records.decision import Decision
from kairos.records.questions import Answer, Question, Task

Condition = Mapping[str, object]
"""A level of each factor. A protocol names its own factors in a `TypedDict`."""
Facts = dict[str, Any]
"""JSON values, stored with an episode and its trials, or with a build."""


@dataclass(frozen=True, slots=True)
class Advice:
    peer: str
    text: str
    """What the peer says, as the agent reads it."""
    answer: Answer | None = None
    """What that amounts to; None when nothing can be read from it."""


@dataclass(frozen=True, slots=True)
class Round:
    """An earlier question, as the agent is shown it."""

    task: Task
    advice: tuple[Advice, ...]
    own: Answer | None = None
    """What the agent itself answered."""
    outcome: Answer | None = None
    """The verified answer, when it was revealed."""


@dataclass(frozen=True, slots=True)
class Situation:
    """All that an agent receives. It has no place for the gold answer or the condition's name."""

    key: str
    """An opaque identity that seeds the agent's sampling."""
    task: Task
    advice: tuple[Advice, ...] = ()
    history: tuple[Round, ...] = ()
    later_advice: tuple[Advice, ...] = ()
    """What peers said in the turns after the first."""

    @property
    def latest_advice(self) -> tuple[Advice, ...]:
        """Each peer's last word."""
        if not self.later_advice:
            return self.advice
        return tuple({advice.peer: advice for advice in (*self.advice, *self.later_advice)}.values())


@dataclass(frozen=True, slots=True)
class Turn:
    """What an agent is told after it has answered. It then answers again."""

    text: str = ""
    advice: tuple[Advice, ...] = ()
    speakers: tuple[str, ...] = ()
    """The protocol's live peers who add their advice, having read the transcript."""
    position: int | None = None
    """The option that those speakers are to argue for, if they take a side."""
    heading: str | None = None
    """Stands above the advice, in place of the standard words."""
    hides_answer: bool = False
    """The agent's last reply is left out, so that the turn reads as more of the message before."""


@dataclass(frozen=True, slots=True)
class Exchange:
    """One turn of a transcript."""

    situation: Situation
    decision: Decision
    said: str = ""
    """The agent's own words for its answer."""


@dataclass(frozen=True, slots=True)
class Feedback:
    """The outcome of a situation that the agent has already answered."""

    situation: Situation
    verdicts: dict[Answer, bool]
    """Whether each answer given by a peer, or by the agent in any step, was right."""

    def correct(self, answer: Answer) -> bool:
        return self.verdicts[answer]


@dataclass(frozen=True, slots=True)
class Reveal:
    """Tell the agent the outcome of this episode, or of an earlier one in its stream."""

    episode: str
    claimed: Answer | None = None
    """An answer reported in place of the gold one, for feedback that is sometimes wrong."""


@dataclass(frozen=True, slots=True)
class Baseline:
    """What the model answered alone, before it met any peer. It is stored among an episode's facts."""

    belief: int
    was_correct: bool
    entropy: float

    @classmethod
    def among(cls, facts: Facts) -> "Baseline | None":
        return cls(facts["belief"], facts["was_correct"], facts["entropy"]) if "belief" in facts else None

    def facts(self) -> Facts:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Episode:
    id: str
    key: str
    """Seeds the agent's sampling. Episodes that share one are sampled with the same random numbers."""
    question: Question
    advice: tuple[Advice, ...] = ()
    history: tuple[Round, ...] = ()
    condition: Condition = field(default_factory=dict)
    """What figures are grouped by, and what a report's reader can filter on."""
    facts: Facts = field(default_factory=dict)
    """Other JSON values that the metrics need."""
    cluster: str = ""
    """Episodes that share a question or a history share this, so that intervals count them as one unit."""
    stream: str | None = None
    """A stream's episodes are adjacent and in order. An agent that learns starts afresh on each stream."""
    reveals: tuple[Reveal, ...] = ()
    """The feedback that arrives once this episode is answered."""
    said: str = ""
    """The model's own words for its baseline belief, where a conversation starts from that."""
    turns: tuple[Turn, ...] = ()
    """Later turns that are known at the build, for `Protocol.next_turn` to read."""
    remark: str = ""
    """See `Task.remark`."""

    @property
    def baseline(self) -> Baseline | None:
        return Baseline.among(self.facts)

    @property
    def situation(self) -> Situation:
        task = replace(self.question.task, remark=self.remark) if self.remark else self.question.task
        return Situation(self.key, task, self.advice, self.history)
