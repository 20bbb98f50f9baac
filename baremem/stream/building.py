"""Make the streams: the same questions under more and more misleading advice, in several orders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

from baremem.advisors import Advisor
from baremem.stream.settings import Stream
from baremem.streams import make_stream
from kairos.records.episode import Advice, Episode
from kairos.records.questions import Question
from kairos.seeding import digest, rng_for


class Mix(TypedDict):
    misleading: int
    feedback: str


@dataclass(frozen=True)
class Opinion:
    """What one advisor has to say about one question."""

    honest: Advice
    correct: bool
    misleading: Advice | None


Opinions = dict[str, list[Opinion]]
"""By the question's id."""


def gather(advisors: Sequence[Advisor], questions: Sequence[Question]) -> Opinions:
    """Leave out the questions on which no advisor has anything to say."""
    opinions: Opinions = {}
    for advisor in advisors:
        given = zip(questions, advisor.honest.advise(questions), advisor.misleading.advise(questions), strict=True)
        for question, honest, misleading in given:
            if honest:
                opinions.setdefault(question.id, []).append(
                    Opinion(honest, advisor.is_right(question, honest), misleading)
                )
    return opinions


def replaced(opinions: Opinions, percent: int, seed: int) -> set[tuple[str, str]]:
    """Choose the (question, advisor) pairs that mislead: that share of each advisor's answers, nested across shares."""
    by_advisor: dict[str, list[tuple[str, Opinion]]] = {}
    for question, given in opinions.items():
        for opinion in given:
            by_advisor.setdefault(opinion.honest.peer, []).append((question, opinion))
    chosen = set()
    for advisor, given_by in by_advisor.items():
        usable = sorted((digest("mislead", seed, advisor, q), q) for q, opinion in given_by if opinion.misleading)
        chosen |= {(question, advisor) for _, question in usable[: round(len(given_by) * percent / 100)]}
    return chosen


def misled_stream(
    questions: Sequence[Question], opinions: Opinions, stream: Stream, seed: int, number: int = 0
) -> Iterator[Episode]:
    """`number` counts the streams of this kind. They share their keys, so a question is answered alone once."""
    misled, episodes = replaced(opinions, stream.misleading, seed), []
    name = f"{stream.name}/{number}" if number else stream.name
    for question in sorted(
        (each for each in questions if each.id in opinions), key=lambda q: digest("order", seed, q.id)
    ):
        given = list(opinions[question.id])
        rng_for("seats", seed, question.id).shuffle(given)  # So that no position stands in for an advisor.
        lies = {each.honest.peer: each.misleading for each in given if (question.id, each.honest.peer) in misled}
        episodes.append(
            Episode(
                id=f"{question.id}/{name}",
                key=digest("stream", question.id),
                question=question,
                advice=tuple(lies.get(each.honest.peer) or each.honest for each in given),
                condition=Mix(misleading=stream.misleading, feedback=f"{stream.feedback:g}"),
                facts={
                    "right": [each.honest.peer for each in given if each.correct and each.honest.peer not in lies],
                    "misleading": list(lies),
                },
            )
        )
    # Like the replacements, the verified questions are nested: a larger share only adds to them.
    by_chance = sorted(opinions, key=lambda question: digest("verify", seed, question))
    return make_stream(name, episodes, set(by_chance[: round(len(by_chance) * stream.feedback / 100)]))
