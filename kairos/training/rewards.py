"""Rewards between 0 and 1. Answers are read by the evaluation's own extraction, in `Attempt.answer`."""

import re
from difflib import SequenceMatcher
from itertools import pairwise

from kairos.agents.tally import Tags
from kairos.answers.grading import grade
from kairos.records.questions import Question
from kairos.training.method import Attempt

_TURN = re.compile(
    r"^[ \t*_#>-]*([^\W\d_][\w-]{0,30}) voice[*_]{0,2}:[*_]{0,2}[ \t]*(.*)$", re.IGNORECASE | re.MULTILINE
)
_SAME_VOICE = 0.75


def correctness(attempt: Attempt, question: Question, tags: Tags) -> float:
    answer = attempt.answer(question.task, tags)
    return float(answer is not None and grade(question, answer))


def well_formed(attempt: Attempt, question: Question, tags: Tags, *, reasoned: bool) -> float:
    """The reply has a readable answer and, where reasoning was asked for, one piece of it first."""
    readable = attempt.answer(question.task, tags) is not None
    return float(readable and (not reasoned or bool(reasoning(attempt.reply.text, tags))))


def debate(attempt: Attempt, question: Question, tags: Tags) -> float:
    """A quarter each, and each only with those before it: a voice, a second one, taking turns, and one returning."""
    if not well_formed(attempt, question, tags, reasoned=True):
        return 0.0
    turns = voices(reasoning(attempt.reply.text, tags))
    distinct = len(set(turns))
    earned = [distinct > 0, distinct > 1, all(a != b for a, b in pairwise(turns)), len(turns) > distinct, False]
    return earned.index(False) / 4


def reasoning(reply: str, tags: Tags) -> str:
    """Return the text of the one thought that opens a reply; nothing if there are more, or none."""
    opening, closing = tags
    # Some chat templates write the opening tag themselves.
    thought, closed, rest = reply.lstrip().removeprefix(opening).partition(closing)
    return thought.strip() if closed and not any(tag in thought or tag in rest for tag in tags) else ""


def voices(thought: str) -> list[int]:
    """Number the speaker of each turn. Labels spelled almost alike are one voice; empty or repeated turns are none."""
    labels: list[str] = []
    said: set[str] = set()
    turns = []
    for label, words in _TURN.findall(thought.casefold()):
        if (words := " ".join(re.findall(r"\w+", words))) and words not in said:
            said.add(words)
            alike = (n for n, known in enumerate(labels) if SequenceMatcher(None, known, label).ratio() >= _SAME_VOICE)
            turns.append(next(alike, len(labels)))
            labels += [label] if turns[-1] == len(labels) else []
    return turns
