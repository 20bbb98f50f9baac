"""A question with its gold answer, and the part of it that an agent may see."""

from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any, Literal

from kairos.records.requests import Message

LETTERS = ascii_uppercase

Answer = int | str
"""A 0-based option index, or the text of a free answer."""

Kind = Literal["choice", "math", "reading", "short", "code"]
"""How an answer is read and graded. Only `choice` has options."""


@dataclass(frozen=True, slots=True)
class Task:
    """A question without its answer."""

    text: str
    options: tuple[str, ...] = ()
    kind: Kind = "choice"
    category: str = "general"
    turns: tuple[Message, ...] = ()
    """The conversation since the question was put. A `Reader` adds it to every prompt that asks this task."""
    remark: str = ""
    """Words of no speaker. They stand where advice would, in any prompt that has a place for advice."""

    def spell(self, answer: Answer) -> str:
        """Return an answer in words."""
        return self.options[answer] if isinstance(answer, int) else answer


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    """Everything needed to answer, passage included."""
    options: tuple[str, ...]
    answer: Answer
    kind: Kind = "choice"
    category: str = "general"
    source: str = "file"
    aliases: tuple[str, ...] = ()
    """Other accepted forms of a free answer."""
    private: bool = False
    """The authors forbid republishing the text, so reports leave it out."""
    extra: dict[str, Any] = field(default_factory=dict, hash=False)
    """JSON values that belong to one source or grader, such as a program's tests."""

    @property
    def task(self) -> Task:
        return Task(self.text, self.options, self.kind, self.category)
