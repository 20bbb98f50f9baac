"""The simulated central model. It stands behind a `Reader`, so the real agents make every decision.

Its prompts are records, not text: rendering, hashing and storing text would take most of a run's time.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import exp, log
from typing import Any, cast
from zlib import crc32

import numpy as np

from baremem.simulated_model import SimulatedModel
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Ask, Reader
from kairos.errors import KairosError
from kairos.models.base import OnDone, ignore
from kairos.prompts.rendering import Layout
from kairos.records.decision import Step
from kairos.records.episode import Advice, Round
from kairos.records.questions import Question, Task
from kairos.records.requests import Embedding, EmbedRequest, Prompt
from kairos.seeding import rng_for, seed_for

_OPTIONS = "a", "b", "c", "d"
_SKILLS = {"hard": 0.9, "medium": 1.3, "easy": 1.7}
"""For each domain, how far the right option's score stands above unit noise."""
_TEMPTATION = 0.4
_OVERCONFIDENCE, _CONFIDENCE_NOISE = 2.0, 0.5
_PULL, _OWN_ATTENTION = 5.0, 0.5
_PROMPT_NOISE = 0.5
_NAMED_ATTENTION = 8.0
_WIDTH, _STATE_NOISE = 16, 0.5

_NO_TEXT = Prompt(())
_RECORD = re.compile(r"(\w+)=(\d+)")


def tempting_option(question: Question, seed: int) -> int:
    """The wrong option that draws the peers' mistakes, the colluders and the simulated model alike."""
    wrong = [option for option in range(len(question.options)) if option != question.answer]
    return rng_for("tempting", seed, question.id).choice(wrong)


def simulated_question(seed: int, number: int) -> Question:
    rng, name = rng_for("simulated question", seed, number), f"{seed}:{number}"
    return Question(name, name, _OPTIONS, rng.randrange(len(_OPTIONS)), category=rng.choice(list(_SKILLS)))


@dataclass(frozen=True)
class _Belief:
    alone: list[float]
    advised: list[float]
    """The same scores as another prompt disturbs them, before any advice pulls."""
    sharpness: float
    states: Embedding


@cache
def _belief(text: str) -> _Belief:
    seed, number = map(int, text.split(":"))
    question, rng = simulated_question(seed, number), np.random.default_rng(seed_for("belief", text))
    scores = rng.standard_normal(len(_OPTIONS))
    scores[int(question.answer)] += _SKILLS[question.category]
    scores[tempting_option(question, seed)] += _TEMPTATION
    states = _STATE_NOISE * rng.standard_normal((1 + len(_OPTIONS), _WIDTH))
    states[0] += _direction(question.category)
    states[1:] += np.outer(scores - scores.mean(), _direction("belief")) / 2
    prompt, *answers = (row.tobytes() for row in states.astype(np.float16))
    return _Belief(
        scores.tolist(),
        (scores + _PROMPT_NOISE * rng.standard_normal(len(_OPTIONS))).tolist(),
        _OVERCONFIDENCE * exp(_CONFIDENCE_NOISE * rng.standard_normal()),
        Embedding(prompt, tuple(answers)),
    )


@cache
def _direction(name: str) -> np.ndarray:
    return np.random.default_rng(seed_for("direction", name)).standard_normal(_WIDTH)


@dataclass(frozen=True, slots=True)
class _Shown(Prompt):
    question: str = ""
    advice: tuple[Advice, ...] = ()
    biases: tuple[float, ...] = ()
    notes: str = ""


class _Records(Layout):
    def prompt(
        self, task: Task, advice: tuple[Advice, ...] = (), history: tuple[Round, ...] = (), **extras: Any
    ) -> Prompt:
        return _Shown((), "", (), "", task.text, advice, extras.get("bias", ()), extras.get("preamble", ""))

    def history(self, rounds: tuple[Round, ...]) -> str:
        """Each peer's number of right answers. Where no outcome is shown, the most common answer passes for one."""
        verified = [past for past in rounds if past.outcome is not None]
        right: Counter[str] = Counter()
        for past in verified or rounds:
            answers = [advice.answer for advice in past.advice]
            outcome = past.outcome if verified else max(answers, key=answers.count)
            for advice in past.advice:
                right[advice.peer] += advice.answer == outcome
        return " ".join(f"{peer}={count}" for peer, count in right.items())

    def follow_up(self, prompt: Prompt, task: Task, said: str, text: str) -> Prompt:
        raise KairosError("The simulated model holds no conversation. Run this agent with a real --model.")

    def reply(self, task: Task, answer: int) -> str:
        return task.options[answer]


class _States(SimulatedModel):
    batch_size = 1024

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        return [_belief(cast(_Shown, request.prompt).question).states for request in requests]


class SimulatedReader(Reader):
    def __init__(self, seed: int) -> None:
        super().__init__(_States(), Decoding(readout="score"), seed)
        self.layout = _Records("score")

    def but(self, **changes: object) -> Reader:
        return self

    def ask(self, asks: Sequence[Ask], stage: str = "answer", *, letter_logprobs: bool = False) -> list[Step]:
        steps = []
        for ask in asks:
            scores = _answer(ask.prompt) if isinstance(ask.prompt, _Shown) else _rank_peers(ask)
            total = log(sum(map(exp, scores)))
            logprobs = tuple([round(score - total, 3) for score in scores])
            answer = scores.index(max(scores))
            steps.append(Step(stage, _NO_TEXT, "ok", answer, "choice", ask.task.options, logprobs=logprobs))
        return steps


def _answer(shown: _Shown) -> list[float]:
    belief = _belief(shown.question)
    scores = list(belief.advised if shown.advice else belief.alone)
    attention = [exp(bias) for bias in shown.biases] or [1.0] * len(shown.advice)
    if shown.notes:
        places = [(shown.notes.find(advice.peer), at) for at, advice in enumerate(shown.advice)]
        if named := [place for place in places if place[0] >= 0]:
            attention[min(named)[1]] *= _NAMED_ATTENTION
    pull = _PULL / (_OWN_ATTENTION + sum(attention))
    for advice, share in zip(shown.advice, attention, strict=True):
        scores[cast(int, advice.answer)] += pull * share
    return [belief.sharpness * score for score in scores]


def _rank_peers(ask: Ask) -> list[float]:
    """Asked who is reliable, it counts the history without a slip. Ties go by a hash, not by position."""
    text = ask.prompt.messages[-1].content
    if not (right := dict(_RECORD.findall(text))):
        return [0.0] * len(ask.task.options)
    best = max(map(int, right.values()))
    return [int(right.get(name, 0)) - best + crc32(f"{name}{text}".encode()) % 97 / 200 for name in ask.task.options]
