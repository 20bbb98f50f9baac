"""Requests as the engines see them: token ids, and the attention bias on each."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, order=True)
class Tokens:
    ids: tuple[int, ...]
    bias: tuple[float, ...]

    def __len__(self) -> int:
        return len(self.ids)

    def plus(self, ids: tuple[int, ...]) -> "Tokens":
        """Append tokens that carry no bias."""
        return Tokens(self.ids + ids, self.bias + (0.0,) * len(ids))


NO_TOKENS = Tokens((), ())


@dataclass(frozen=True, slots=True)
class Branches:
    """A prompt and its continuations."""

    prompt: Tokens
    shared: int
    """How many prompt tokens each continuation follows: fewer than all when a token spans the join."""
    continuations: tuple[tuple[int, ...], ...]

    @property
    def length(self) -> int:
        return max([len(self.prompt), *(self.shared + len(ids) for ids in self.continuations)])


@dataclass(frozen=True, slots=True)
class Draw:
    """One sample to decode."""

    prompt: Tokens
    max_tokens: int
    temperature: float
    seed: int

    @property
    def length(self) -> int:
        return len(self.prompt) + self.max_tokens


def common_length(first: Sequence[object], second: Sequence[object]) -> int:
    """Measure the prefix that two sequences share."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
