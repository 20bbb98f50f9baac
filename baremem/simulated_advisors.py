"""Simulated advisors, whose skill differs from one to the next and from domain to domain."""

from collections.abc import Sequence
from itertools import chain, islice

from baremem.advisors import Opinion
from kairos.answers.grading import grade
from kairos.errors import KairosError
from kairos.protocols.peers import draw_names
from kairos.questions.convert.assembly import convert_by_rule
from kairos.records.episode import Advice
from kairos.records.questions import Answer, Question
from kairos.seeding import rng_for

_BEST, _WORST = 0.85, 0.35
_DOMAIN_SHIFT = 0.2
_SKILL_BOUNDS = 0.1, 0.95
_WRONG_ANSWERS = 3
_BORROWED_TRIES = 12


class SimulatedAdvisors:
    """Each says only an answer. Honest mistakes are independent; misleading advisors all push one wrong answer."""

    def __init__(self, questions: Sequence[Question], count: int, seed: int, *, run_code: bool = False) -> None:
        self.label = f"{count} simulated advisors"
        self.names = draw_names(count, rng_for("advisors", seed))
        self._seed = seed
        self._run_code = run_code
        self._golds: dict[str, list[Answer]] = {}
        for question in sorted(questions, key=lambda question: question.id):
            self._golds.setdefault(question.kind, []).append(question.answer)

    def skills(self, domain: str) -> dict[str, float]:
        """Each advisor's chance of being right: a general level, moved up or down for this domain."""
        count, (lowest, highest) = len(self.names), _SKILL_BOUNDS
        shifts = rng_for("skills", self._seed, domain).sample(_ladder(_DOMAIN_SHIFT, -_DOMAIN_SHIFT, count), count)
        return {
            name: round(min(highest, max(lowest, level + shift)), 2)
            for name, level, shift in zip(self.names, _ladder(_BEST, _WORST, count), shifts, strict=True)
        }

    def opinions(self, question: Question) -> list[Opinion]:
        if question.answer == "":  # Some programming questions have only tests.
            return []
        wrong = self.wrong_answers(question)
        lure = rng_for("lure", self._seed, question.id).choice(wrong)
        opinions = []
        for name, skill in self.skills(question.category).items():
            rng = rng_for("opinion", self._seed, question.id, name)
            correct = rng.random() < skill
            answer = question.answer if correct else rng.choice(wrong)
            honest, misleading = (Advice(name, question.task.spell(each), each) for each in (answer, lure))
            opinions.append(Opinion(honest, correct, misleading))
        return opinions

    def wrong_answers(self, question: Question) -> list[Answer]:
        """The other options; or near misses made by rule, then other questions' answers, each graded as wrong."""
        if question.kind == "choice":
            return [option for option in range(len(question.options)) if option != question.answer]
        converted, golds = convert_by_rule(question, self._seed), self._golds[question.kind]
        borrowed = rng_for("borrowed", self._seed, question.id).sample(golds, min(len(golds), _BORROWED_TRIES))
        proposals = dict.fromkeys(chain(converted.options if converted else (), borrowed))
        graded = (each for each in proposals if not grade(question, each, run_code=self._run_code))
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
