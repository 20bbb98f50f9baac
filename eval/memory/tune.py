"""Compare the memory's settings on questions that are not the reported ones.

    python eval/memory/tune.py path/to/sciq/validation.jsonl path/to/openbookqa/train.jsonl --out runs/tune

Each file is one domain. The model answers alone and gives its hidden states once; the rest is arithmetic.

The defaults are the settings that had the best Brier score on those two files, with SmolLM2-135M. The authors keep 256
dimensions, on streams of thousands of questions.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import typer

from baremem.advisors import simulated_advisors
from baremem.memory import OWN, Event, Memory
from baremem.settings import MemorySettings
from baremem.states import States, read_states
from baremem.stream.building import gather, misled_stream
from baremem.stream.settings import Stream
from kairos.agents.prompted import Solo
from kairos.agents.reader import Reader
from kairos.models.journaled import JournaledModel
from kairos.models.loading import open_model
from kairos.models.settings import ModelSettings, Runtime
from kairos.questions.loading import split_questions
from kairos.questions.settings import DataSettings
from kairos.records.episode import Situation
from kairos.records.questions import Question
from kairos.seeding import rng_for
from kairos.storage.folder import RunFolder

SEEDS = 101, 102, 103
RATIOS = 0, 50

Graded = list[tuple[Event, list[bool]]]


def candidates() -> Iterator[MemorySettings]:
    yield MemorySettings(projection="none")
    for dims, precision in product((4, 16, 64), (100, 300, 1000)):
        yield MemorySettings(projection="random", dims=dims, prior_precision=precision)
    for (dims, warmup), precision in product(
        ((4, 16), (16, 16), (4, 32), (16, 32), (16, 64), (64, 64)), (100, 300, 1000)
    ):
        yield MemorySettings(projection="warmup", dims=dims, warmup=warmup, prior_precision=precision)


def graded_streams(reader: Reader, questions: Sequence[Question]) -> Iterator[tuple[int, Graded]]:
    alone = Solo(reader).answer([Situation(question.id, question.task) for question in questions])
    own = {question.id: decision.answer for question, decision in zip(questions, alone, strict=True)}
    every_option = read_states(reader, [(each.task, tuple(range(len(each.options)))) for each in questions])
    states = {question.id: each for question, each in zip(questions, every_option, strict=True)}
    for seed, ratio in product(SEEDS, RATIOS):
        opinions = gather(simulated_advisors(questions, 6, seed), questions)
        ordered = rng_for("order", seed).sample(list(questions), len(questions))
        graded = []
        for episode in misled_stream(ordered, opinions, Stream("", ratio, 100), seed):
            question, known = episode.question, states[episode.question.id]
            answers = [int(each or 0) for each in (*(advice.answer for advice in episode.advice), own[question.id])]
            sources = (*(advice.peer for advice in episode.advice), OWN)
            event = Event(sources, States(known.question, tuple(known.answers[answer] for answer in answers)))
            graded.append((event, [answer == question.answer for answer in answers]))
        yield seed, graded


def measure(settings: MemorySettings, streams: Sequence[tuple[int, Graded]]) -> dict[str, float]:
    estimates, outcomes = [], []
    for seed, stream in streams:
        memory = Memory(settings, seed)
        for event, right in stream:
            memory.notice(event)
            estimates.append(memory.read(event))
            outcomes.append(right)
            memory.write(event, right)
    p, y = np.array(estimates), np.array(outcomes)
    contested = y[:, :-1].any(axis=1) & ~y[:, :-1].all(axis=1)
    return {
        "brier": round(float(((p - y) ** 2).mean()), 4),
        "own_brier": round(float(((p - y)[:, -1] ** 2).mean()), 4),
        "trusted_right": round(float(y[np.arange(len(y)), p[:, :-1].argmax(axis=1)][contested].mean()), 4),
    }


def main(files: list[Path], out: Path = Path("runs/tune"), model: str = "smollm2-135m", each: int = 130) -> None:
    questions = [
        replace(question, id=f"{number}/{question.id}", category=str(number))
        for number, file in enumerate(files)
        for question in split_questions(DataSettings(data=str(file), limit=each)).test
    ]
    folder = RunFolder(out)
    with (
        folder.lock(),
        closing(open_model(ModelSettings(model=model), Runtime())) as central,
        closing(JournaledModel(central, folder.journal_path)) as journal,
    ):
        streams = list(graded_streams(Reader(journal), questions))
    for settings in candidates():
        print(json.dumps(settings.model_dump() | measure(settings, streams)), flush=True)


if __name__ == "__main__":
    typer.run(main)
