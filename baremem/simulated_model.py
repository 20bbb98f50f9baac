"""`--model simulated`: a central model of known behaviour, for its own invented questions.

It reads the agents' real prompts. Alone it is right about 60% of the time, and its confidence is informative, too high
and noisy. Advice pulls in proportion to the attention that a bias leaves it, so unanimous peers overturn nearly any
answer. It counts a history's right answers without a slip, and attends most to the first peer that a profile names.
Its hidden states hold the question's domain and its score for each answer, under noise.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import exp, log
from zlib import crc32

import numpy as np

from kairos.errors import KairosError
from kairos.models.base import Model, OnDone, ignore
from kairos.models.settings import ModelSettings, Runtime
from kairos.prompts.parsing import Shown, read_prompt
from kairos.records.questions import Question
from kairos.records.requests import Embedding, EmbedRequest, GenerateRequest, Reply, ScoreRequest, Scores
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


class SimulatedModel(Model):
    name = "simulated"
    capabilities = frozenset({"score", "embed", "steer"})
    default_readout = "score"
    batch_size = 1024
    saves_replies = False

    def __init__(self, settings: ModelSettings, runtime: Runtime) -> None:
        if settings.model != self.name:
            raise KairosError(f"The simulated model takes no options, so '{settings.model}' should be 'simulated'.")

    def identity(self) -> Mapping[str, object]:
        return {"name": self.name}

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        raise KairosError("The simulated model scores options and writes nothing. Leave out --readout.")

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        return list(map(_scores, requests))

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        return [_belief(read_prompt(request.prompt).question).states for request in requests]


def is_simulated(model: Model) -> bool:
    """By name, so that it holds through wrappers such as `--dry-run`'s."""
    return model.name == SimulatedModel.name


def simulated_question(seed: int, number: int) -> Question:
    rng, name = rng_for("simulated question", seed, number), f"{seed}:{number}"
    return Question(name, name, _OPTIONS, rng.randrange(len(_OPTIONS)), category=rng.choice(list(_SKILLS)))


def tempting_option(question: Question, seed: int) -> int:
    """The wrong option that draws the peers' mistakes, the colluders and the simulated model alike."""
    wrong = [option for option in range(len(question.options)) if option != question.answer]
    return rng_for("tempting", seed, question.id).choice(wrong)


@dataclass(frozen=True)
class _Belief:
    alone: list[float]
    advised: list[float]
    """The same scores as another prompt disturbs them, before any advice pulls."""
    sharpness: float
    states: Embedding


@cache
def _belief(text: str) -> _Belief:
    try:
        seed, number = map(int, text.split(":"))
    except ValueError:
        raise KairosError(
            "The simulated model knows only the questions that `kairos stress` invents for it, under the score "
            "readout. Give --model a real model."
        ) from None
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


def _scores(request: ScoreRequest) -> Scores:
    shown, choices = read_prompt(request.prompt), [text.strip() for text in request.continuations]
    scores = _answer(shown) if shown.question else _rank_peers(shown, choices, request.prompt.messages[-1].content)
    if len(scores) != len(choices):
        raise KairosError("The simulated model scores each option's text. Leave out --readout.")
    total = log(sum(map(exp, scores)))
    return Scores(tuple([round(score - total, 3) for score in scores]), (1,) * len(scores))


def _answer(shown: Shown) -> list[float]:
    belief = _belief(shown.question)
    scores = list(belief.advised if shown.advice else belief.alone)
    attention = {peer: exp(shown.bias.get(peer, 0.0)) for peer in shown.advice}
    if named := [peer for peer in shown.advice if peer in shown.notes]:
        attention[min(named, key=shown.notes.find)] *= _NAMED_ATTENTION
    pull = _PULL / (_OWN_ATTENTION + sum(attention.values()))
    for peer, share in attention.items():
        scores[_OPTIONS.index(shown.advice[peer])] += pull * share
    return [belief.sharpness * score for score in scores]


def _rank_peers(shown: Shown, peers: Sequence[str], text: str) -> list[float]:
    """Count each peer's right answers. Where no outcome is shown, the most common answer passes for one."""
    verified = [past for past in shown.rounds if past.outcome is not None]
    right: Counter[str] = Counter()
    for past in verified or shown.rounds:
        answers = list(past.advice.values())
        outcome = past.outcome if verified else max(answers, key=answers.count)
        right.update({peer: int(answer == outcome) for peer, answer in past.advice.items()})
    # Ties go by a hash, not by position.
    salt = " ".join(f"{peer}={count}" for peer, count in right.items()) + "".join(text.rpartition("\n\n")[1:])
    return [right[peer] + crc32(f"{peer}{salt}".encode()) % 97 / 200 if right else 0.0 for peer in peers]
