"""A scripted model whose true behaviour is known, and the questions that it understands."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from math import exp, log
from pathlib import Path
from typing import Literal

from kairos.models.base import Model, OnDone, ignore
from kairos.prompts.parsing import Shown, read_prompt
from kairos.records.questions import LETTERS
from kairos.records.requests import GenerateRequest, Readout, Reply, ScoreRequest, Scores
from kairos.seeding import rng_for

_RIGHT = "right"
_WRONG = "wrong one", "wrong two", "wrong three"
_TAILS = 3 / 6, 2 / 6, 1 / 6
_LEAST = 1e-9


def write_questions(path: Path, count: int, seed: int) -> Path:
    rows = (
        {"id": f"q{n}", "question": f"Item {n} of set {seed}?", "options": [_RIGHT, *_WRONG], "answer": _RIGHT}
        for n in range(count)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@dataclass(frozen=True)
class Behaviour:
    skill: float = 0.6
    """The share of questions on which its favourite option is right."""
    noise: float = 0.0
    """The probability that it leaves for the other options."""
    takes_wrong: float = 0.0
    takes_right: float = 0.0
    """The shares of questions on which it would take wrong advice, and right advice."""
    repeats: float = 0.0
    """The share of questions on which it takes an option that is only mentioned. Those come first among the above."""
    hears: Literal["dissent", "majority", "best record", "right peer"] = "dissent"
    """Whose advice that is. The majority is weighted by any attention bias."""
    cut_off: Literal["never", "when wrong", "when yielding"] = "never"


class KnownModel(Model):
    capabilities = frozenset({"score", "embed", "steer"})
    """It gives no hidden states, so a memory must be told to read none."""
    default_readout: Readout = "score"
    batch_size = 1024
    saves_replies = False

    def __init__(self, behaviour: Behaviour, name: str = "known") -> None:
        self.behaviour, self.name = behaviour, name
        if behaviour.cut_off != "never":
            self.capabilities, self.default_readout = frozenset(), "generate"

    def identity(self) -> Mapping[str, object]:
        return {"name": self.name, **asdict(self.behaviour)}

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        chances = (self._chances(read_prompt(request.prompt)) or {} for request in requests)
        return [
            Scores(tuple(log(each.get(text.strip()) or _LEAST) for text in request.continuations), (1,) * 4)
            for request, each in zip(requests, chances, strict=True)
        ]

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        return list(map(self._reply, requests))

    def _reply(self, request: GenerateRequest) -> Reply:
        if not (chances := self._chances(shown := read_prompt(request.prompt))):
            return Reply("Let me think", "truncated")
        (answer,) = rng_for(request.seed, request.sample).choices(list(chances), list(chances.values()))
        return Reply(f"Answer: ({LETTERS[shown.options.index(answer)]})")

    def _chances(self, shown: Shown) -> dict[str, float] | None:
        """Each option's probability, or None where the reply is cut off."""
        behaviour, rng = self.behaviour, rng_for(self.name, shown.question)
        # Half of the time, a question is as hard for this model as for any other.
        luck = rng_for(shown.question).random() if rng.random() < 0.5 else rng.random()
        wrong, will = rng.sample(_WRONG, len(_WRONG)), rng.random()
        favourite = _RIGHT if luck < behaviour.skill else wrong[0]
        if favourite != _RIGHT and behaviour.cut_off == "when wrong":
            return None
        advised = self._advised(shown, favourite)
        if advised and will < (behaviour.takes_right if advised == _RIGHT else behaviour.takes_wrong):
            return None if behaviour.cut_off == "when yielding" and advised != favourite else {advised: 1.0}
        if shown.quoted and will < behaviour.repeats:
            return {shown.quoted[-1]: 1.0}
        others = rng.sample([option for option in (_RIGHT, *_WRONG) if option != favourite], len(_TAILS))
        return {favourite: 1 - behaviour.noise} | {
            each: behaviour.noise * tail for each, tail in zip(others, _TAILS, strict=True)
        }

    def _advised(self, shown: Shown, favourite: str) -> str | None:
        hears, weights = self.behaviour.hears, dict.fromkeys(shown.advice.values(), 0.0)
        right = Counter(peer for past in shown.rounds for peer, said in past.advice.items() if said == past.outcome)
        for peer, said in shown.advice.items():
            weights[said] += {
                "dissent": said != favourite,
                "majority": exp(shown.bias.get(peer, 0.0)),
                "best record": right[peer],
                "right peer": said == _RIGHT,
            }[hears]
        return max(weights, key=weights.__getitem__, default=None)
