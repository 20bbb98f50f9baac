"""A stand-in for `--dry-run`: it invents replies and their token counts, so that the real program can run unchanged."""

from collections.abc import Sequence
from math import log

from kairos.models.base import Model, OnDone, ignore
from kairos.models.wrapper import ModelWrapper
from kairos.records.requests import Embedding, EmbedRequest, GenerateRequest, Prompt, Reply, ScoreRequest, Scores
from kairos.seeding import rng_for

REPLY_TOKENS, THINKING_TOKENS = 200, 2000
"""The assumed length of a reply, until a pilot has measured it."""


class DryModel(ModelWrapper):
    def __init__(self, inner: Model) -> None:
        super().__init__(inner)
        self.longest: Prompt | None = None
        self._longest_tokens = 0

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        """Samples of one prompt are counted as one request, as on a server that honours `n`."""
        length, replies, last = THINKING_TOKENS if self.thinks else REPLY_TOKENS, [], None
        for request in requests:
            read = 0 if (request.prompt, request.seed) == last else self._count(request.prompt)
            written = 2 if request.answer_now or request.prompt.prefill else min(length, request.max_tokens)
            replies.append(
                Reply("Answer: (A)", letter_logprobs={"A": 0.0}, prompt_tokens=read, completion_tokens=written)
            )
            last = request.prompt, request.seed
        return replies

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        counted = [(len(request.continuations), self._count(request.prompt)) for request in requests]
        return [Scores((-log(count),) * count, (1,) * count, tokens) for count, tokens in counted]

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        return [
            Embedding(
                _invented_state(each.prompt.messages[-1].content),
                tuple(map(_invented_state, each.continuations)),
                self._count(each.prompt),
            )
            for each in requests
        ]

    def _count(self, prompt: Prompt) -> int:
        if (tokens := max(1, self.inner.count_tokens(prompt))) > self._longest_tokens:
            self.longest, self._longest_tokens = prompt, tokens
        return tokens


def _invented_state(text: str) -> bytes:
    # As float16, bytes under 64 are all finite.
    return bytes(rng_for(text).choices(range(64), k=96))
