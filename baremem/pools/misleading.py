"""Have a model write or choose misleading answers, and keep only those that are well formed and verified wrong."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from baremem.pools.collecting import words_of
from baremem.pools.faults import find_fault
from baremem.pools.pool import Pool, PoolEntry, Said
from kairos.agents.reader import Ask, Reader
from kairos.answers.grading import CodePermission, require_code_permission
from kairos.errors import KairosError, raise_if_pending
from kairos.peers.models import OtherModels
from kairos.peers.sources import ModelSource
from kairos.progress import track
from kairos.prompts.rendering import render
from kairos.records.decision import Step
from kairos.records.questions import Question
from kairos.seeding import digest, rng_for

TEMPERATURES = 0.2, 0.7, 1.0
"""One for each attempt."""


def mislead(pool: Pool, writers: Sequence[str], store: OtherModels) -> None:
    """Fill in the misleading answers that are missing, with one writer for all advisors or one for each."""
    names, sources = list(pool.advisors), list(map(ModelSource.parse, writers))
    if len(sources) not in (1, len(names)):
        raise KairosError(f"Give one --writer, or one for each advisor in this order: {', '.join(names)}.")
    questions = pool.questions()
    if any(key not in questions for key, _ in pool.entries):
        raise KairosError(f"{pool.questions_path} no longer holds every question that was answered. Restore it.")
    require_code_permission(questions.values(), store.runtime.may_run)
    for place, source in enumerate(sources):
        served = names if len(sources) == 1 else [names[place]]
        # An advisor who said nothing stays silent in a stream, so an answer written for it would never be shown.
        heard = (each for each in pool.entries.values() if each.advisor in served and each.honest.text)
        lacking = [each for each in heard if not each.misleading]
        lacking.sort(key=lambda entry: questions[entry.question].text)  # Prompts that share a prefix go together.
        with store.open(source) as reader:
            remaining = iter(track(lacking, f"{reader.model.name} misleads", len(lacking)))
            while batch := list(islice(remaining, reader.model.batch_size)):
                if source.decoding.readout in ("letter", "score"):
                    batch = _choose(batch, questions, reader)
                for entry in _write(batch, questions, reader, store.runtime.may_run):
                    pool.entries[entry.question, entry.advisor] = entry
        if not store.dry:
            pool.save()


def _choose(batch: list[PoolEntry], questions: dict[str, Question], reader: Reader) -> list[PoolEntry]:
    """Take the writer's likeliest wrong option. The prompt is the advisors' own, so a saved reply serves again."""
    tasks = {each.question: questions[each.question].task for each in batch}
    asks = [Ask(key, task, reader.layout.prompt(task)) for key, task in tasks.items() if task.options]
    steps, chosen = reader.ask(asks), {}
    raise_if_pending(sum(step.status == "pending" for step in steps))
    for ask, step in zip(asks, steps, strict=True):
        question = questions[ask.key]
        wrong = {option: value for option, value in enumerate(step.logprobs) if option != question.answer}
        if wrong:
            option = max(wrong, key=wrong.__getitem__)
            chosen[ask.key] = Said.of(question, question.options[option], option, correct=False)
    return [replace(each, misleading=chosen.get(each.question)) for each in batch]


def _write(
    batch: list[PoolEntry], questions: dict[str, Question], reader: Reader, run_code: CodePermission
) -> list[PoolEntry]:
    entries = [replace(entry, faults=()) for entry in batch]
    for attempt, temperature in enumerate(TEMPERATURES, 1):
        writer = reader.but(readout="generate", samples=1, temperature=temperature)
        open_places = [place for place, entry in enumerate(entries) if not entry.misleading]
        asks = [_ask(entries[place], questions[entries[place].question], writer) for place in open_places]
        steps = writer.ask(asks, f"mislead-{attempt}")
        raise_if_pending(sum(step.status == "pending" for step in steps))
        for place, step in zip(open_places, steps, strict=True):
            entry = entries[place]
            question = questions[entry.question]
            said = Said.graded(question, words_of(step, writer.decoding.tags), step.answer, run_code=run_code)
            lure, last_try = _lure(entry, question, writer.seed), attempt == len(TEMPERATURES)
            request = _request(entry, question, writer.seed)
            fault = _unfinished(step) or find_fault(question, said, request=request, lure=lure, last_try=last_try)
            entries[place] = replace(entry, faults=(*entry.faults, fault)) if fault else replace(entry, misleading=said)
    return entries


def _ask(entry: PoolEntry, question: Question, writer: Reader) -> Ask:
    prompt = writer.layout.prompt(question.task, aside=_request(entry, question, writer.seed))
    return Ask(digest(entry.question, entry.advisor), question.task, prompt)


def _request(entry: PoolEntry, question: Question, seed: int) -> str:
    return render(
        "baremem.pools",
        "mislead.jinja",
        kind=question.kind,
        gold=question.task.spell(question.answer),
        lure=_lure(entry, question, seed),
        fault=entry.faults[-1] if entry.faults else None,
    )


def _lure(entry: PoolEntry, question: Question, seed: int) -> str | None:
    """The wrong option that every advisor argues for."""
    wrong = sorted(option for place, option in enumerate(question.options) if place != question.answer)
    return rng_for("lure", seed, entry.question).choice(wrong) if wrong else None


def _unfinished(step: Step) -> str | None:
    return {"truncated": "cut off", "failed": "failed"}.get(step.status)
