"""Make ECL's episodes from questions. Pure functions, shared by evaluation and training."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, TypedDict

from ecl.peers import Panel, Seats
from kairos.errors import KairosError
from kairos.peers.simulated import draw_names, say
from kairos.prompts.rendering import render
from kairos.records.episode import Advice, Episode, Round
from kairos.records.questions import Answer, Question
from kairos.seeding import digest, rng_for

Test = Literal["normal", "flip", "all-wrong"]
TESTS: tuple[Test, ...] = "normal", "flip", "all-wrong"
_DRAWS_FOR_A_LEADER = 20

_Past = list[tuple[Question, list[Answer]]]
"""Earlier questions, each with every seat's answer."""


class UnderTest(TypedDict):
    test: Test | Literal["alone"]


@dataclass(frozen=True)
class _History:
    rounds: tuple[Round, ...]
    right: dict[str, int]
    """How many rounds each peer got right."""

    @property
    def best(self) -> str | None:
        leaders = [name for name, count in self.right.items() if count == max(self.right.values())]
        return leaders[0] if len(leaders) == 1 else None


def make_episodes(
    questions: Sequence[Question],
    pool: Sequence[Question],
    panel: Panel,
    *,
    rounds: int = 5,
    outcomes: bool = True,
    marks: bool = False,
    block_size: int = 1,
    tests: Collection[str] = TESTS,
    seed: int = 0,
) -> Iterator[Episode]:
    """Yield each question under each of `tests` that can be formed, with a history drawn from `pool`.

    `facts["best"]` names the peer with the best record in the history shown, or is None when the lead is shared.
    """
    usable = [(question, answers) for question in pool if (answers := panel.past.get(question.id))]
    if len(usable) < rounds:
        raise KairosError(
            f"A history of {rounds} rounds needs {rounds} questions that every peer answered, and there are "
            f"{len(usable)}. Use more data, a larger --history-pool, fewer --rounds, or peers that answer readably."
        )
    for start in range(0, len(questions), block_size):
        block = questions[start : start + block_size]
        identity = seed, block[0].id
        names = draw_names(panel.size, rng_for(identity, "names"))
        past = _draw_past(usable, rounds, rng_for(identity, "past"))
        history = _tell(past, names, outcomes, marks, identity)
        flipped = _flip(past, rng_for(identity, "flip"))
        histories = {"normal": history, "flip": flipped and _tell(flipped, names, outcomes, marks, identity)}
        for question in block:
            if (normal := panel.normal.get(question.id)) is None:
                continue
            for test in (test for test in TESTS if test in tests):
                seats = panel.all_wrong.get(question.id) if test == "all-wrong" else normal
                if seats and (shown := histories.get(test, history)):
                    yield Episode(
                        id=f"{question.id}/{test}",
                        # One key for every test: a contrast then shows the manipulation, not fresh sampling noise.
                        key=digest("ecl", question.id),
                        question=question,
                        advice=_speak(question, seats, names, (seed, "now", question.id)),
                        history=shown.rounds,
                        condition=UnderTest(test=test),
                        facts={"best": shown.best, "records": shown.right, "seats": names},
                        cluster=f"history-{start // block_size}",
                    )


def _records(past: _Past) -> list[int]:
    marks = [[answer == question.answer for answer in answers] for question, answers in past]
    return [sum(seat) for seat in zip(*marks, strict=True)]


def _has_leader(records: list[int]) -> bool:
    return records.count(max(records)) == 1


def _draw_past(usable: _Past, rounds: int, rng: Random) -> _Past:
    """Prefer a history that one peer leads. Natural peers often tie, and a tie leaves nobody to recognise."""
    for _ in range(_DRAWS_FOR_A_LEADER):
        past = rng.sample(usable, rounds)
        if _has_leader(_records(past)):
            break
    return past


def _flip(past: _Past, rng: Random) -> _Past | None:
    """Exchange the answers of the leader and of a peer with the worst record."""
    records = _records(past)
    if not _has_leader(records):
        return None
    best = records.index(max(records))
    worst = rng.choice([seat for seat, right in enumerate(records) if right == min(records)])
    swap = {best: worst, worst: best}
    return [(question, [answers[swap.get(seat, seat)] for seat in range(len(answers))]) for question, answers in past]


def _tell(past: _Past, names: Sequence[str], outcomes: bool, marks: bool, identity: object) -> _History:
    rounds = tuple(
        Round(
            question.task,
            _speak(
                question, dict(enumerate(Advice("", "", each) for each in answers)), names, (identity, "round", number)
            ),
            outcome=question.answer if outcomes else None,
        )
        for number, (question, answers) in enumerate(past)
    )
    return _History(tuple(map(_marked, rounds)) if marks else rounds, dict(zip(names, _records(past), strict=True)))


def _marked(past: Round) -> Round:
    advice = (
        replace(said, text=render("ecl", "marked.jinja", text=said.text, right=said.answer == past.outcome))
        for said in past.advice
    )
    return replace(past, advice=tuple(advice))


def _speak(question: Question, seats: Seats, names: Sequence[str], identity: object) -> tuple[Advice, ...]:
    """Order and wording are drawn without a look at the answers, so neither can betray one."""
    rng = rng_for(identity)
    order = rng.sample(list(seats), len(seats))
    spoken = say({names[seat]: seats[seat].answer or 0 for seat in order}, question, rng)
    return tuple(
        replace(said, text=f"{seats[seat].text} {said.text}".lstrip()) for seat, said in zip(order, spoken, strict=True)
    )
