"""Fill in steps with their options' log-probabilities: from a model's scores, or from a server's likeliest tokens."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp, fsum, inf

import numpy as np

from kairos.answers.choice import extract_answer
from kairos.errors import KairosError
from kairos.models.base import Model
from kairos.prompts.rendering import Layout
from kairos.records.decision import Step
from kairos.records.questions import LETTERS
from kairos.records.requests import GenerateRequest, Reply, ScoreRequest

_LETTER_TOKENS = 16
"""Room for a server's model to reach the letter."""


def score_options(model: Model, layout: Layout, steps: Sequence[Step]) -> list[Step]:
    """Each step comes back with `logprobs`, or with the one reply that failed to give any."""
    if "score" in model.capabilities:
        scores = model.score([ScoreRequest(step.prompt, layout.continuations(step.options)) for step in steps])
        pooled = [np.logaddexp.reduce(np.reshape(each.logprobs, (-1, layout.forms)), axis=1) for each in scores]
        return [_with(step, layout, each.tolist()) for step, each in zip(steps, pooled, strict=True)]
    requests = [GenerateRequest(s.prompt, _LETTER_TOKENS, 0.0, 0, letter_logprobs=True, answer_now=True) for s in steps]
    replies = model.generate(requests)
    return [_served(model, layout, step, reply) for step, reply in zip(steps, replies, strict=True)]


def _with(step: Step, layout: Layout, logprobs: Sequence[float]) -> Step:
    mass = min(fsum(map(exp, logprobs)), 1.0) if layout.readout == "letter" else None
    return replace(step, logprobs=tuple(logprobs), letter_mass=mass)


def _served(model: Model, layout: Layout, step: Step, reply: Reply) -> Step:
    if reply.status in ("failed", "pending"):
        return replace(step, replies=(reply,))
    if reply.letter_logprobs is None:
        raise KairosError(
            f"The letter readout needs log-probabilities, and {model.name} gave none. "
            "Use --readout generate in a new folder, or a server that returns `logprobs`."
        )
    logprobs = [reply.letter_logprobs.get(letter, -inf) for letter in LETTERS[: len(step.options)]]
    # The first capital that stands alone may be the article, so the reply must read as that same option.
    chosen = extract_answer(reply.text, step.options)
    if chosen is not None and logprobs[chosen] == max(logprobs) > -inf:
        return _with(step, layout, logprobs)
    failure = replace(reply, status="failed", error="The reply does not begin with an option's letter.")
    return replace(step, replies=(failure,), letter_mass=0.0)
