"""Group requests into calls, so that a sample is drawn in the same way whichever others are asked for with it.

Samples come in blocks of eight. Sample `i` of a block is choice `i` of a call with the block's seed or, where the
server returns no such choice, the only choice of a call with a seed of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kairos.records.requests import GenerateRequest
from kairos.seeding import digest

BLOCK = 8
"""The largest `n` that Gemini takes."""


@dataclass(eq=False, slots=True)
class Draw:
    request: GenerateRequest
    identity: str
    """A digest of everything that decides the replies, apart from the sample's index."""
    first: int
    positions: dict[int, list[int]] = field(default_factory=dict)
    """Where in the batch each unanswered sample was asked for."""

    def key(self, sample: int) -> str:
        return f"{self.identity}:{sample}"

    def block(self) -> range:
        """The samples that one call with `n` must ask for, to reach every unanswered one."""
        return range(self.first, max(self.positions) + 1)


def plan(requests: Sequence[GenerateRequest], model_identity: object) -> list[Draw]:
    """Return draws in the order of their prompts, which makes neighbours of those that begin alike."""
    draws: dict[tuple[object, ...], Draw] = {}
    for position, request in enumerate(requests):
        # vLLM refuses `n` at temperature 0.
        first = request.sample - request.sample % BLOCK if request.temperature > 0 else request.sample
        messages = tuple((message.role, message.content) for message in request.prompt.messages)
        asked: tuple[object, ...] = messages, request.max_tokens, float(request.temperature), request.seed
        asked += (request.letter_logprobs, request.prompt.prefill) if request.answer_now else (request.letter_logprobs,)
        if (draw := draws.get((asked, first))) is None:
            draw = draws[asked, first] = Draw(request, digest(model_identity, asked), first)
        draw.positions.setdefault(request.sample, []).append(position)
    return [draws[key] for key in sorted(draws)]
