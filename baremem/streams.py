"""What the misleading-advisor experiment and the stress test share: questions in order, with feedback between them."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from kairos.core.protocol import Protocol
from kairos.metrics.measures import ACCURACY
from kairos.records.episode import Episode, Reveal
from kairos.records.questions import Answer
from kairos.settings import CountOrZero, Settings

SOLO = "solo"
FEW_QUESTIONS = 200
SEEDS = 5
"""A learner's early luck lasts, so only whole streams are independent."""
OVERALL = replace(ACCURACY, per_question=True)
"""Streams repeat their questions."""


class WindowSettings(Settings):
    rounds: CountOrZero


Own = TypeVar("Own", bound=WindowSettings)


class StreamProtocol(Protocol[Own]):
    inherits_flags = True

    def window(self) -> int:
        return self.settings.rounds

    def stream_count(self) -> int:
        return len(self.facts.get("seeds", [0]))

    def warnings(self) -> list[str]:
        one = "One stream cannot show how a learner varies, so learners get no interval. Raise --seeds in a new run."
        return [one] if self.stream_count() == 1 else []


def make_stream(
    name: str,
    episodes: Sequence[Episode],
    verified: Container[str],
    delay: int = 0,
    false_outcomes: Mapping[str, Answer] | None = None,
) -> Iterator[Episode]:
    """Reveal the outcome of each `verified` question `delay` rounds after it. Questions are named by id."""
    for now, episode in enumerate(episodes):
        due = episodes[max(0, now - delay)]
        told = Reveal(due.id, (false_outcomes or {}).get(due.question.id))
        yield replace(episode, stream=name, reveals=(told,) if now >= delay and due.question.id in verified else ())
