"""A stand-in for `--dry-run`: it counts requests and invents replies, so that the real program can run unchanged."""

from collections.abc import Mapping, Sequence
from math import log

from kairos.models.base import Model, OnDone, ignore
from kairos.models.wrapper import ModelWrapper
from kairos.records.requests import Embedding, EmbedRequest, GenerateRequest, Prompt, Reply, ScoreRequest, Scores
from kairos.seeding import rng_for


class DryModel(ModelWrapper):
    def __init__(self, inner: Model) -> None:
        super().__init__(inner)
        self.requests = self.samples = self.prompt_tokens = self.completion_cap = self.longest_tokens = 0
        self.longest: Prompt | None = None

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        self._count([request.prompt for request in requests if request.sample == 0])
        self.samples += len(requests)
        self.completion_cap += sum(request.max_tokens for request in requests)
        return [Reply("Answer: (A)", letter_logprobs={"A": 0.0}) for _ in requests]

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        self._count([request.prompt for request in requests])
        counts = [len(request.continuations) for request in requests]
        return [Scores((-log(count),) * count, (1,) * count) for count in counts]

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        self._count([request.prompt for request in requests])
        return [
            Embedding(_invented_state(r.prompt.messages[-1].content), tuple(map(_invented_state, r.continuations)))
            for r in requests
        ]

    def describe(self, previews: Mapping[str, Prompt] = {}) -> str:
        """Show these prompts under their titles, or else the longest."""
        longest = {f"The longest prompt ({self.longest_tokens:,} tokens)": self.longest} if self.longest else {}
        lines = []
        for title, prompt in (previews or longest).items():
            lines.append(f"{title}, with invented earlier answers:\n")
            lines += [f"[{message.role}]\n{message.content}\n" for message in prompt.messages]
        lines.append(f"Requests: {self.requests:,}")
        lines.append(f"Prompt tokens: {self.prompt_tokens:,} (a shared prefix is counted each time)")
        lines.append(f"Generated samples: {self.samples:,}, of at most {self.completion_cap:,} tokens in all")
        return "\n".join([*lines, "Nothing was sent to the model and nothing was written."])

    def _count(self, prompts: Sequence[Prompt]) -> None:
        for prompt in prompts:
            tokens = self.inner.count_tokens(prompt)
            self.requests += 1
            self.prompt_tokens += tokens
            if tokens > self.longest_tokens:
                self.longest, self.longest_tokens = prompt, tokens


def _invented_state(text: str) -> bytes:
    # As float16, bytes under 64 are all finite.
    return bytes(rng_for(text).choices(range(64), k=96))
