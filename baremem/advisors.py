"""A stream's advisors, each honest until it is made to mislead. Simulated ones differ in skill, and by domain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from random import Random

from kairos.answers.grading import CodePermission, grade
from kairos.errors import KairosError
from kairos.peers.base import Peer
from kairos.peers.simulated import ScriptedPeer, draw_names, skilled_peer
from kairos.questions.convert.assembly import convert_by_rule
from kairos.records.episode import Advice
from kairos.records.questions import Answer, Question
from kairos.seeding import rng_for

_BEST, _WORST = 0.85, 0.35
_DOMAIN_SHIFT = 0.2
_SKILL_BOUNDS = 0.1, 0.95
_SHARED_LUCK = 0.5
"""The chance that an advisor has the question's luck, which the others may share, and not its own."""
_TEMPTED = 0.75
"""The share of wrong answers that go to the question's tempting one."""
_WRONG_ANSWERS = 3
_BORROWED_TRIES = 12


@dataclass(frozen=True)
class Advisor:
    honest: Peer
    misleading: Peer
    """Its advice is verified wrong. Where it has none, the honest advice stays at every ratio."""
    is_right: Callable[[Question, Advice], bool] = lambda question, advice: advice.answer == question.answer


def simulated_advisors(
    questions: Sequence[Question], count: int, seed: int, *, run_code: CodePermission = False
) -> list[Advisor]:
    """Each says only an answer. They find the same questions hard, and are drawn to the same mistake.

    Misleading answers are drawn as mistakes are, so that counting votes does not find the right one.
    """
    golds: dict[str, list[Answer]] = {}
    for question in sorted(questions, key=lambda question: question.id):
        golds.setdefault(question.kind, []).append(question.answer)

    @cache
    def traits(question: Question) -> tuple[float, list[Answer]]:
        rng, wrong = (
            rng_for("traits", seed, question.id),
            _wrong_answers(question, golds[question.kind], seed, run_code),
        )
        # One wrong option is never named, or the right one would be the only one left when all mislead.
        return rng.random(), rng.sample(wrong, len(wrong) - (question.kind == "choice" and len(wrong) > 2))

    def mistake(question: Question, rng: Random) -> Answer:
        tempting, *others = traits(question)[1]
        return rng.choice(others) if others and rng.random() >= _TEMPTED else tempting

    def skill(place: int, question: Question) -> float:
        return skills(count, seed, question.category)[place]

    def dice(name: str, question: Question) -> tuple[float, Answer]:
        rng = rng_for("opinion", seed, question.id, name)
        return traits(question)[0] if rng.random() < _SHARED_LUCK else rng.random(), mistake(question, rng)

    def lie(name: str, question: Question) -> Answer:
        return mistake(question, rng_for("lie", seed, question.id, name))

    return [
        Advisor(skilled_peer(name, partial(skill, place), partial(dice, name)), ScriptedPeer(name, partial(lie, name)))
        for place, name in enumerate(draw_names(count, rng_for("advisors", seed)))
    ]


@cache
def skills(count: int, seed: int, domain: str) -> list[float]:
    """Each advisor's chance of being right: a general level, moved up or down for this domain."""
    lowest, highest = _SKILL_BOUNDS
    shifts = rng_for("skills", seed, domain).sample(_ladder(_DOMAIN_SHIFT, -_DOMAIN_SHIFT, count), count)
    levels = zip(_ladder(_BEST, _WORST, count), shifts, strict=True)
    return [round(min(highest, max(lowest, level + shift)), 2) for level, shift in levels]


def _wrong_answers(question: Question, golds: Sequence[Answer], seed: int, run_code: CodePermission) -> list[Answer]:
    """The other options; or near misses made by rule, then other questions' answers, each graded as wrong."""
    if question.kind == "choice":
        return [option for option in range(len(question.options)) if option != question.answer]
    converted = convert_by_rule(question, seed)
    borrowed = rng_for("borrowed", seed, question.id).sample(golds, min(len(golds), _BORROWED_TRIES))
    proposals = dict.fromkeys(chain(converted.options if converted else (), borrowed))
    graded = (each for each in proposals if not grade(question, each, run_code=run_code))
    if not (wrong := list(islice(graded, _WRONG_ANSWERS))):
        raise KairosError(
            f"Simulated advisors found no wrong answer to question {question.id}. "
            "Raise --limit, so that they can borrow another question's answer, or give a --pool."
        )
    return wrong


def _ladder(first: float, last: float, count: int) -> list[float]:
    if count == 1:
        return [(first + last) / 2]
    return [first + (last - first) * step / (count - 1) for step in range(count)]
