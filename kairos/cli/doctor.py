"""`kairos doctor`: find out in a few requests what would otherwise show hours into a run."""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from kairos.agents.decoding import Decoding
from kairos.agents.reader import Ask, Reader
from kairos.cli.flags import bounded, with_settings
from kairos.cli.main import new_app
from kairos.errors import KairosError
from kairos.metrics.readout import LOW_LETTER_MASS
from kairos.models.base import Model
from kairos.models.loading import open_model
from kairos.models.settings import ModelSettings, Runtime
from kairos.prompts.rendering import Layout
from kairos.records.decision import Step
from kairos.records.episode import Advice, Round
from kairos.records.questions import Task
from kairos.records.requests import EmbedRequest, ScoreRequest

Finding = tuple[Literal["ok", "warn", "FAIL", "no"], str, str]
"""A mark, what was checked, and what was seen. `no` is a capability that only some agents need."""

EASY = Task("Which of these animals can fly?", ("a cow", "a sparrow", "a trout", "a snail"))
EASY_ANSWER = 1
# Nothing favours an option, so a model that really samples will vary.
OPEN = Task("Pick one of these words at random.", ("amber", "birch", "cedar", "delta", "ember", "fjord"))
LOCAL_MAX_TOKENS = 16
PromptTokens = Annotated[int, Field(ge=0, le=10_000_000)]
"""Up to the longest context that a model offers."""

app = new_app()


@app.command()
@with_settings
def doctor(
    settings: ModelSettings,
    decoding: Decoding,
    runtime: Runtime,
    prompt_tokens: Annotated[int, bounded(PromptTokens, "The length of a server's long prompt; 0 skips it.")] = 3000,
) -> None:
    """Check in a few requests what a model can do. Exits with 2 if a run could not work."""
    # A cached reply says nothing about the server today, and a check should not spend minutes on retries.
    retries = runtime.retries if "retries" in runtime.model_fields_set else 3
    failed = []
    with closing(open_model(settings, runtime.model_copy(update={"cache": False, "retries": retries}))) as model:
        print(f"Model: {model.name}", flush=True)
        reader = Reader(model, decoding.resolve(model, 5, 0.7, check=True))
        for mark, check, detail in examine(reader, prompt_tokens):
            print(f"{mark:<5}{check:<16}{detail}", flush=True)
            failed += [check] * (mark == "FAIL")
        for name, value in model.environment().items():
            print(f"{name}: {value if isinstance(value, str) else json.dumps(value)}")
        for note in model.notes():
            print(f"Note: {note}")
    if failed:
        raise KairosError(f"{model.name} is not ready for a run: see {', '.join(failed)} above.")


def examine(reader: Reader, prompt_tokens: int) -> Iterator[Finding]:
    started = time.monotonic()
    step = _ask(reader, EASY, letter_logprobs=True)
    mark, check, detail = _answers(step, time.monotonic() - started)
    could_score = mark == "FAIL" and step.replies and "score" in reader.model.capabilities
    yield mark, check, detail + ("; or try --readout score" if could_score else "")
    if step.status in ("failed", "pending"):
        return
    if step.letter_mass is not None:
        yield "ok" if step.letter_mass >= LOW_LETTER_MASS else "warn", "letter mass", f"{step.letter_mass:.0%}"
    thinking = "the model thinks before it answers" if reader.decoding.thinks else "no thought comes before an answer"
    yield "ok", "thinking", f"{thinking}; the cap is {reader.decoding.max_tokens:,} tokens"
    yield from _sampling(reader)
    model = reader.model
    if "score" in model.capabilities:
        yield from _internals(model)
        return
    if step.logprobs or any(reply.letter_logprobs for reply in step.replies):
        yield "ok", "letter logprobs", "they rank tied alternatives, and allow --readout letter"
    else:
        yield "no", "letter logprobs", "tied alternatives will be ranked by seed"
    if prompt_tokens:
        yield _long_prompt(reader.but(readout="generate"), prompt_tokens)
    yield "no", "internals", f"no option scores, hidden states or attention bias. {model.why_not('score')}"


def _ask(reader: Reader, task: Task, *, letter_logprobs: bool = False) -> Step:
    return reader.ask([Ask("doctor", task, reader.layout.prompt(task))], letter_logprobs=letter_logprobs)[0]


def _answers(step: Step, seconds: float) -> Finding:
    if step.status != "ok":
        return "FAIL", "answers", _why(step)
    readable, right = sum(vote is not None for vote in step.votes), step.votes.count(EASY_ANSWER)
    detail = f"of {len(step.votes)} answers to an easy question, {readable} readable and {right} right"
    thinks = "; reasoning is kept" if any(reply.reasoning for reply in step.replies) else ""
    if forced := sum(reply.forced for reply in step.replies):
        detail += f"; {forced} reached the token cap and were forced"
    good = not forced and readable == len(step.votes) and step.answer == EASY_ANSWER
    return "ok" if good else "warn", "answers", f"{detail} ({seconds:.1f} s with start-up){thinks}"


def _why(step: Step) -> str:
    if not step.replies:
        return "the options' probabilities are not numbers; try another --dtype"
    reply = step.replies[step.statuses.index(step.status)]
    if step.status == "truncated":
        return reply.error or "replies are cut off by the token cap; raise --max-tokens, or pass --no-thinking"
    if step.status == "unreadable":
        return f"no option can be read from replies such as {reply.text[:120]!r}"
    return reply.error


def _sampling(reader: Reader) -> Iterator[Finding]:
    cap = {"max_tokens": LOCAL_MAX_TOKENS} if reader.layout.scored else {}
    sampler = reader.but(readout="generate", samples=5, temperature=1.0, force_answers=False, **cap)
    first, second = (_ask(sampler, OPEN) for _ in range(2))
    if lost := [step for step in (first, second) if {"failed", "pending"} & set(step.statuses)]:
        yield "FAIL", "sampling", next(reply.error for reply in lost[0].replies if reply.error)
        return
    draws, again = ([(reply.reasoning, reply.text) for reply in step.replies] for step in (first, second))
    if len(set(draws)) > 1:
        yield "ok", "sampling", f"{len(set(draws))} different replies in {len(draws)} samples"
    else:
        yield "warn", "sampling", "samples never differ; if the server ignores temperature, every belief looks certain"
    if draws == again:
        yield "ok", "seeds", "the same request gives the same replies"
    else:
        yield "warn", "seeds", "the same request gives other replies, so a fresh run will not match this one exactly"


def _long_prompt(reader: Reader, tokens: int) -> Finding:
    """Send a system message and a history, as a real run does."""
    layout, model = reader.layout, reader.model
    past = Round(OPEN, (Advice("Ada", OPEN.options[0], 0),), own=0)
    per_round = model.count_tokens(layout.prompt(EASY, history=(past,) * 2)) - model.count_tokens(
        layout.prompt(EASY, history=(past,))
    )
    prompt = layout.prompt(EASY, history=(past,) * max(1, tokens // per_round), system=layout.instruction(EASY))
    (step,) = reader.but(samples=1).ask([Ask("doctor", EASY, prompt)])
    (reply,), expected = step.replies, model.count_tokens(prompt)
    if reply.error:
        return "warn", "long prompt", reply.error
    if not reply.prompt_tokens:
        return "warn", "long prompt", "accepted, but the server does not say how much of it was read"
    whole = reply.prompt_tokens >= 0.75 * expected
    detail = f"{reply.prompt_tokens:,} tokens read of about {expected:,} sent"
    return ("ok", "long prompt", detail) if whole else ("warn", "long prompt", f"{detail}; enlarge the context")


def _internals(model: Model) -> Iterator[Finding]:
    layout = Layout("score")
    options = tuple(f" {option}" for option in EASY.options)
    advised = layout.prompt(EASY, (Advice("Ada", EASY.options[0], 0),), bias=(-4.0,))
    plain = replace(advised, bias=())
    (scores,) = model.score([ScoreRequest(plain, options)])
    yield "ok", "option scores", f"log-probabilities of {len(scores.logprobs)} options"
    if "embed" in model.capabilities:
        (embedding,) = model.embed([EmbedRequest(plain)])
        yield "ok", "hidden states", f"{len(embedding.prompt) // 2:,} numbers a prompt"
    else:
        yield "no", "hidden states", model.why_not("embed")
    if "steer" in model.capabilities:
        (steered,) = model.score([ScoreRequest(advised, options)])
        shift = max(abs(before - after) for before, after in zip(scores.logprobs, steered.logprobs, strict=True))
        yield "ok" if shift else "FAIL", "attention bias", f"muting a peer moves a log-probability by {shift:.2f}"
    else:
        yield "no", "attention bias", model.why_not("steer")
