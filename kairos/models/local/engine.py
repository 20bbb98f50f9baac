"""What both ways of running a network offer: each method yields (position, result) groups as they finish."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import torch

from kairos.models.local.sampling import checked
from kairos.models.local.tokens import Branches, Draw
from kairos.records.requests import Embedding


class Engine(Protocol):
    def score(self, jobs: Sequence[Branches]) -> Iterator[list[tuple[int, tuple[float, ...]]]]:
        """Yield each continuation's summed log-probability."""

    def embed(self, jobs: Sequence[Branches]) -> Iterator[list[tuple[int, Embedding]]]: ...

    def generate(self, jobs: Sequence[Draw]) -> Iterator[list[tuple[int, tuple[int, ...]]]]:
        """Yield each sample's tokens, including the one that stopped it."""


def embedding(prompt: torch.Tensor, ends: Sequence[torch.Tensor]) -> Embedding:
    """Take the prompt's (token, layer, width) states and each continuation's last (layer, width) state."""
    largest = torch.finfo(torch.float16).max
    states = checked(torch.stack([prompt.mean(dim=0, dtype=torch.float32), *(end.float() for end in ends)]))
    mean, *rest = (row.tobytes() for row in states.clamp(-largest, largest).half().cpu().numpy())
    return Embedding(mean, tuple(rest), prompt_tokens=len(prompt))
