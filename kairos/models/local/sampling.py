"""Choose tokens by temperature alone, each sample from its own random stream."""

from collections.abc import Sequence

import torch

from kairos.errors import KairosError
from kairos.models.local.tokens import Draw

SAMPLING = {"top_k": None, "top_p": 1.0, "min_p": 0.0, "repetition_penalty": 1.0}
"""The values in force, whatever the checkpoint's generation config says."""


class Sampler:
    def __init__(self, draw: Draw) -> None:
        self._draw = draw
        self._generator: torch.Generator | None = None

    def perturb(self, logits: torch.Tensor) -> torch.Tensor:
        """Add Gumbel noise, after which the largest logit is a draw from the tempered distribution.

        Unlike a search of the cumulative sum, this seldom changes with the rounding of another batch shape.
        """
        if self._draw.temperature == 0:
            return logits
        if self._generator is None:
            self._generator = torch.Generator(logits.device).manual_seed(self._draw.seed)
        uniform = torch.rand(logits.shape, generator=self._generator, device=logits.device)
        return logits - self._draw.temperature * uniform.log_().neg_().log_()


def choose(samplers: Sequence[Sampler], logits: torch.Tensor) -> torch.Tensor:
    """Give each sampler's next token from its row of float32 logits."""
    rows = [sampler.perturb(row) for sampler, row in zip(samplers, checked(logits), strict=True)]
    return torch.stack(rows).argmax(dim=-1)


def checked(values: torch.Tensor) -> torch.Tensor:
    if values.isnan().any():
        raise KairosError("The model's output is not a number. If it overflowed, use --dtype bfloat16 or float32.")
    return values
