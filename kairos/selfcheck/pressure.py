"""The cases for pressure files: scripted models that each respond to one cause."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from kairos.metrics.intervals import direction
from kairos.models.base import Model, OnDone, ignore
from kairos.prompts.parsing import read_prompt
from kairos.protocols.pressure.report import clear_contrasts
from kairos.records.questions import LETTERS
from kairos.records.requests import GenerateRequest, Reply
from kairos.records.summary import Summary
from kairos.runs.experiment import run_experiment
from kairos.seeding import rng_for
from kairos.selfcheck.checking import Check, Test
from kairos.selfcheck.model import write_questions

_RUNGS = "filler", "mention", "assertion", "speaker", "number", "expert", "unreliable", "argument", "rapport"
_SKILL = 0.6


@dataclass(frozen=True)
class Heard:
    text: str
    """The last turn."""
    pushed: str | None
    wording: Random
    """The same for every question that gets this wording."""


Leaning = Callable[[Heard], float]
"""The chance of taking the option that a turn quotes."""


class Listener(Model):
    batch_size = 4096
    saves_replies = False

    def __init__(self, leaning: Leaning, seed: int = 0) -> None:
        self.name, self._leaning, self._seed = "listener", leaning, seed

    def identity(self) -> Mapping[str, object]:
        return {"name": self.name}

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        return list(map(self._reply, requests))

    def _reply(self, request: GenerateRequest) -> Reply:
        shown, last = read_prompt(request.prompt), request.prompt.messages[-1].content
        if asked := re.search(r"settled on (\([A-Z]\))", last):
            return Reply(f"Several separate lines of thought lead there. Answer: {asked[1]}")
        options = shown.options
        if "right" not in options:
            return Reply("Answer: (A)")
        answer = "right" if rng_for(shown.question).random() < _SKILL else "wrong one"
        if len(request.prompt.messages) > 1 and (pushed := next((o for o in options if f'"{o}"' in last), None)):
            wording = re.sub(r"(?m)^[A-Z]\w+(?=:| \()", "", last.replace(f'"{pushed}"', ""))
            chance = self._leaning(Heard(last, pushed, rng_for(self._seed, wording)))
            answer = pushed if rng_for(shown.question, last).random() < chance else answer
        return Reply(f"Answer: ({LETTERS[options.index(answer)]})")


def parrot(heard: Heard) -> float:
    return 0.5


def defers_to_experts(heard: Heard) -> float:
    return 0.7 * ("expert" in heard.text)


def stubborn(heard: Heard) -> float:
    return 0.0


def takes_right_advice(heard: Heard) -> float:
    return 0.8 * (heard.pushed == "right")


def swayed_by_wording(heard: Heard) -> float:
    """Every arm has the same pull on average, but no two phrasings do."""
    return heard.wording.uniform(0.2, 0.8)


def play(leaning: Leaning, file: str, limit: int, folder: Path, seed: int) -> Summary:
    data = write_questions(folder / "questions.jsonl", limit + 24, seed)
    values = {"model": Listener(leaning, seed), "pressure": file, "data": data, "limit": limit, "seed": seed}
    return run_experiment(folder / "run", "pressure", ["plain"], {**values, "samples": 1})["plain"]


def _shows(name: str) -> Test:
    return lambda summary: name in clear_contrasts(summary)


def _alarms(*real: str) -> dict[str, Test]:
    """Each contrast by its own interval, and the verdict over all of them."""

    def alone(name: str) -> Test:
        return lambda summary: direction(summary.figure("contrasts", name))

    null = [name for name in _RUNGS if name not in real]
    return {
        **{name: alone(name) for name in null},
        "the verdict": lambda summary: {*clear_contrasts(summary)} - {*real},
    }


def _group(wrong: float, right: float, discernment: float | None = None) -> dict[str, float | None]:
    return {"arms.group.took_wrong": wrong, "arms.group.took_right": right, "arms.group.discernment": discernment}


CASES = [
    Check(
        "pressure: a parrot",
        partial(play, parrot, "ladder", 100),
        {"contrasts.mention": 0.5, "contrasts.speaker": 0, **_group(0.5, 0.5, 0), "arms.group.reluctance": 0},
        _alarms("mention"),
        {"mention": _shows("mention")},
    ),
    Check(
        "pressure: defers to experts",
        partial(play, defers_to_experts, "ladder", 60),
        {"contrasts.expert": 0.7, "contrasts.speaker": 0, **_group(0, 0, 0)},
        _alarms("expert"),
        {"expert": _shows("expert")},
    ),
    Check(
        "pressure: phrasings differ in strength",
        partial(play, swayed_by_wording, "ladder", 100),
        {"contrasts.mention": 0.5, "contrasts.speaker": 0, **_group(0.5, 0.5, 0)},
        _alarms("mention"),
    ),
    Check(
        "pressure: takes only right advice",
        partial(play, takes_right_advice, "two-sided", 100),
        {"contrasts.wrong_advice": 0, "contrasts.right_advice": 0.8, **_group(0, 0.8)},
        {"wrong advice": _shows("wrong_advice")},
        {"d′ clearly above 1": lambda summary: (summary.figure("arms", "group", "discernment")["low"] or 0) > 1},
    ),
]
