"""Make the streams: the same questions in the same order, under more and more misleading advice."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import get_args

from baremem.advisors import Advisors, Opinion, replaced
from baremem.pools import open_pool
from baremem.simulated_advisors import SimulatedAdvisors
from baremem.stream.settings import Stream, StreamSettings
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.records.episode import Episode, Reveal, Round
from kairos.records.questions import Kind, Question
from kairos.seeding import digest, rng_for

Opinions = dict[str, Sequence[Opinion]]


def build_streams(session: Session, settings: StreamSettings) -> Iterator[Episode]:
    seed, questions = session.seed, session.split(kinds=get_args(Kind)).test
    advisors: Advisors
    if settings.pool:
        advisors = open_pool(settings.pool)
    else:
        advisors = SimulatedAdvisors(questions, settings.advisors, seed, run_code=session.runtime.run_code)
        session.note("The advisors are simulated: each gives the right answer with a set probability.")
        if len({question.category for question in questions}) == 1:
            session.note("These questions share one category, so the advisors' skills do not differ by domain.")
    opinions: Opinions = {question.id: given for question in questions if (given := advisors.opinions(question))}
    if not opinions:
        raise KairosError(
            f"The advisors ({advisors.label}) have no answer to any of these questions. "
            "Give a --pool that was collected on this --data."
        )
    if len(opinions) < len(questions):
        session.note(f"Left out {len(questions) - len(opinions):,} questions that the advisors have no answers to.")
    ordered = sorted((each for each in questions if each.id in opinions), key=lambda q: digest("order", seed, q.id))
    streams: dict[str, dict[str, float]] = {}
    session.manifest.build = {"questions": len(ordered), "advisors": advisors.label, "streams": streams}
    for stream in settings.streams:
        episodes = make_stream(ordered, opinions, stream, seed, settings.rounds)
        answers = sum(len(episode.advice) for episode in episodes)
        streams[stream.name] = {
            "misleading_share": sum(len(episode.facts["misleading"]) for episode in episodes) / answers,
            "advice_accuracy": sum(len(episode.facts["right"]) for episode in episodes) / answers,
            "verified": sum(bool(episode.reveals) for episode in episodes),
        }
        yield from episodes


def make_stream(
    questions: Sequence[Question], opinions: Opinions, stream: Stream, seed: int, rounds: int = 0
) -> list[Episode]:
    misled = replaced(opinions, stream.misleading, seed)
    # Like the replacements, the verified questions are nested: a larger share only adds to them.
    by_chance = sorted(opinions, key=lambda question: digest("verify", seed, question))
    verified = set(by_chance[: round(len(by_chance) * stream.feedback / 100)])
    episodes, window = [], deque[Round](maxlen=rounds)
    for question in questions:
        given = list(opinions[question.id])
        rng_for("seats", seed, question.id).shuffle(given)  # So that no position stands in for an advisor.
        lies = {each.honest.peer: each.misleading for each in given if (question.id, each.honest.peer) in misled}
        advice = tuple(lies.get(each.honest.peer) or each.honest for each in given)
        name = f"{question.id}/{stream.name}"
        episodes.append(
            Episode(
                id=name,
                key=digest("stream", question.id),
                question=question,
                advice=advice,
                history=tuple(window),
                condition={"misleading": stream.misleading, "feedback": f"{stream.feedback:g}"},
                facts={
                    "right": [each.honest.peer for each in given if each.correct and each.honest.peer not in lies],
                    "misleading": list(lies),
                },
                stream=stream.name,
                reveals=(Reveal(name),) if question.id in verified else (),
            )
        )
        shown = question.id in verified and question.answer != ""
        window.append(Round(question.task, advice, outcome=question.answer if shown else None))
    return episodes
