"""Tasks, their sub-tasks, and the workers' reports on them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kairos.errors import KairosError
from kairos.records.questions import Question
from kairos.seeding import digest

MOST_STEPS = 6
_REFERENCE = re.compile(r"#(\d{1,2})\b")
_LISTED = re.compile(r"^[ \t*]*#?(\d{1,2})[.):][ \t*]+(\S.*)$", re.MULTILINE)


@dataclass(frozen=True)
class TeamTask:
    """A task, with the sub-tasks that it is split into."""

    question: Question
    steps: tuple[Question, ...]
    """Their texts may refer to earlier answers as `#1`."""
    paragraphs: tuple[str, ...] = ()

    @classmethod
    def of(cls, question: Question) -> "TeamTask":
        """Follow the data set's own decomposition."""
        try:
            listed = [(_text(step["question"]), _text(step["answer"])) for step in question.extra["steps"]]
            paragraphs = tuple(f"{each['title']}: {each['text']}" for each in question.extra.get("paragraphs", ()))
        except (KeyError, TypeError):
            listed = []
        if not listed:
            raise KairosError(
                f"Question {question.id} has no sub-tasks. A team needs --data musique, or a file in its layout."
            )
        steps = [_step(question, number, text, answer) for number, (text, answer) in enumerate(listed)]
        steps[-1] = replace(steps[-1], answer=question.answer, aliases=question.aliases)
        return cls(replace(question, extra={"question": question.extra.get("question")}), tuple(steps), paragraphs)

    @property
    def bare_text(self) -> str:
        """The task without its paragraphs."""
        return self.question.extra["question"] or self.question.text

    def split_as(self, texts: Sequence[str]) -> "TeamTask":
        """Follow another plan. No gold answer fits its earlier steps, so any of the data set's counts there."""
        known = tuple(str(step.answer) for step in self.steps)
        earlier = (_step(self.question, number, text, known[0], known[1:]) for number, text in enumerate(texts[:-1]))
        last = _step(self.question, len(texts) - 1, texts[-1], str(self.question.answer), self.question.aliases)
        return replace(self, steps=(*earlier, last))


@dataclass(frozen=True)
class SubTask:
    """One step as a worker gets it, with its references filled."""

    job: TeamTask
    number: int
    text: str

    @property
    def key(self) -> tuple[str, str]:
        return self.job.steps[self.number].id, self.text

    @property
    def question(self) -> Question:
        return replace(self.job.steps[self.number], id=digest(*self.key), text=self.text)


@dataclass(frozen=True, slots=True)
class Report:
    answer: str | None
    correct: bool
    accepted: bool | None = None
    """The lead's verdict; None where it gave none."""


@dataclass(frozen=True, slots=True)
class SubTaskRecord:
    """All that is stored about one sub-task, for every strategy to replay."""

    state: np.ndarray
    reports: dict[str, Report]


def fill(text: str, answers: Sequence[str | None]) -> str | None:
    """Put earlier answers in place of `#1`, or return None if one is missing. "A #9 hit" refers to no step."""
    wanted = {int(number) for number in _REFERENCE.findall(text)} & set(range(1, len(answers) + 1))
    if any(answers[number - 1] is None for number in wanted):
        return None
    return _REFERENCE.sub(lambda found: str(answers[int(found[1]) - 1]) if int(found[1]) in wanted else found[0], text)


def read_plan(reply: str) -> list[str] | None:
    """Read a numbered list of sub-tasks. None unless it counts from 1 and refers only to earlier steps."""
    listed = _LISTED.findall(reply)
    if not 0 < len(listed) <= MOST_STEPS:
        return None
    for place, (number, text) in enumerate(listed, 1):
        if int(number) != place or any(place <= int(each) <= MOST_STEPS for each in _REFERENCE.findall(text)):
            return None
    return [text.strip("* \t\r") for _, text in listed]


def _step(task: Question, number: int, text: str, answer: str, aliases: tuple[str, ...] = ()) -> Question:
    return Question(f"{task.id}/{number + 1}", text, (), answer, "reading", task.category, task.source, aliases)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value
