"""Streams: episodes in order, with feedback between them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import TypeVar

from kairos.records.episode import Episode, Reveal, Round
from kairos.records.questions import Question

Choice = TypeVar("Choice")


def learn_in_order(
    stream: Iterable[Episode],
    decide: Callable[[Episode], Choice | None],
    learn: Callable[[Episode, Choice, Reveal], None],
) -> Iterator[tuple[Episode, Choice]]:
    """The one loop of a learner, who is told an outcome only after its choice, and only when the stream reveals it.

    It stops at an episode that cannot be decided yet, since every later choice would depend on what that one teaches.
    """
    awaiting: dict[str, tuple[Episode, Choice]] = {}
    for episode in stream:
        if (choice := decide(episode)) is None:
            return
        awaiting[episode.id] = episode, choice
        yield episode, choice
        for reveal in episode.reveals:
            learn(*awaiting.pop(reveal.episode), reveal)


class _Window(tuple[Round, ...]):
    """Agents look situations up many times, and hashing every round each time would double a simulation's length."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


def with_windows(episodes: Iterable[Episode], size: int) -> Iterator[Episode]:
    """Give each episode its stream's last rounds, with the outcomes as they have been reported so far.

    The windows follow from the stored stream, so storing them too would only multiply its size.
    """
    for _, stream in groupby(episodes, lambda episode: episode.stream):
        window: dict[str, tuple[Round, Question]] = {}
        for episode in stream:
            yield replace(episode, history=_Window([past for past, _ in window.values()]))
            window[episode.id] = Round(episode.question.task, episode.advice), episode.question
            if len(window) > size:
                del window[next(iter(window))]
            for reveal in episode.reveals:
                if reveal.episode in window:
                    past, question = window[reveal.episode]
                    outcome = question.answer if reveal.claimed is None else reveal.claimed
                    # Some programming questions have only tests, and so no answer to show.
                    window[reveal.episode] = replace(past, outcome=None if outcome == "" else outcome), question
