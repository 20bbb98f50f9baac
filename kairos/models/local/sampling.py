"""Turn a network's output into embeddings, and into tokens: by temperature alone, each sample from its own stream."""

from collections.abc import Sequence
from math import isqrt

import numpy as np
import torch
from torch.nn.functional import pad

from kairos.errors import KairosError
from kairos.models.local.tokens import Draw
from kairos.records.requests import Embedding

SAMPLING = {"top_k": None, "top_p": 1.0, "min_p": 0.0, "repetition_penalty": 1.0}
"""The values in force, whatever the checkpoint's generation config says."""

_GREEDY = 2.0**-30
_NOT_A_NUMBER = "The model's output is not a number. If it overflowed, use --dtype bfloat16 or float32."


class Sampler:
    """The stream is drawn on the host, so that every device gets the same numbers."""

    def __init__(self, draw: Draw) -> None:
        self.temperature = draw.temperature
        self._generator = np.random.default_rng(draw.seed)

    def noise(self, side: int) -> np.ndarray:
        return self._generator.gumbel(size=(2, side)) if self.temperature else np.zeros((2, side))


def choose(samplers: Sequence[Sampler], logits: torch.Tensor) -> list[int]:
    """Give each sampler's next token from its row of float32 logits.

    The largest logit after Gumbel noise is a draw and, unlike a search of the cumulative sum, seldom changes with the
    rounding of another batch shape. Laying the vocabulary out as a square, and drawing a line and then a token in it,
    gives the same distribution from hundreds of random numbers instead of one for each token.
    """
    count, size = logits.shape
    side = isqrt(size - 1) + 1
    noise = logits.new_tensor(np.stack([sampler.noise(side) for sampler in samplers], axis=1))
    temperatures = logits.new_tensor([[max(sampler.temperature, _GREEDY)] for sampler in samplers])
    square = pad(logits, (0, side * side - size), value=-torch.inf).div_(temperatures).view(count, side, side)
    weights = square.logsumexp(dim=-1)
    lines = (weights + noise[0]).argmax(dim=-1)
    columns = (square[torch.arange(count, device=logits.device), lines] + noise[1]).argmax(dim=-1)
    # One transfer brings both the tokens and the check, since each makes the host wait for the device.
    tokens: list[int] = (lines * side + columns).masked_fill_(~weights.amax(dim=-1).isfinite(), -1).tolist()
    if -1 in tokens:
        raise KairosError(_NOT_A_NUMBER)
    return tokens


def embedding(prompt: torch.Tensor, ends: Sequence[torch.Tensor]) -> Embedding:
    """Take the prompt's (token, layer, width) states and each continuation's last (layer, width) state."""
    largest = torch.finfo(torch.float16).max
    states = checked(torch.stack([prompt.mean(dim=0, dtype=torch.float32), *(end.float() for end in ends)]))
    mean, *rest = (row.tobytes() for row in states.clamp(-largest, largest).half().cpu().numpy())
    return Embedding(mean, tuple(rest), prompt_tokens=len(prompt))


def checked(values: torch.Tensor) -> torch.Tensor:
    if values.isnan().any():
        raise KairosError(_NOT_A_NUMBER)
    return values
