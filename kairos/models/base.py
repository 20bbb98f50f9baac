"""What every model backend implements: batches of requests in, batches of results out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, TypeVar

from kairos.errors import KairosError
from kairos.records.requests import (
    Bias,
    Embedding,
    EmbedRequest,
    GenerateRequest,
    Message,
    Prompt,
    Readout,
    Reply,
    ScoreRequest,
    Scores,
)

# The manual takes the parts of a request from here.
__all__ = ["Bias", "Message", "Model", "Prompt", "ScoreRequest"]

Capability = Literal["score", "embed", "steer", "continue"]
MAX_TOKENS, THINKING_MAX_TOKENS = 2048, 8192
"""The default caps on a reply. MMLU-Pro allows the first."""

Result = TypeVar("Result", Reply, Scores, Embedding)
OnDone = Callable[[Sequence[tuple[int, Result]]], None]
"""Receives (position in the batch, result) pairs. A backend calls it as soon as they exist, before taking new work."""


def ignore(_: Sequence[tuple[int, object]]) -> None:
    """The `OnDone` of a caller who only wants the returned list."""


def fold_system(messages: Sequence[Message]) -> tuple[Message, ...]:
    """For a model with no system role, move each system message's text to the start of the next user message."""
    folded, carried = [], list[str]()
    for message in messages:
        if message.role == "system":
            carried.append(message.content)
        elif message.role == "user":
            folded.append(Message("user", "\n\n".join([*carried, message.content])))
            carried = []
        else:
            folded.append(message)
    return (*folded, Message("user", "\n\n".join(carried))) if carried else tuple(folded)


_PURPOSES: dict[Capability, str] = {
    "score": "option probabilities",
    "embed": "hidden states",
    "steer": "an attention bias",
    "continue": "a reply to be continued",
}


class Model(ABC):
    """A language model. Making one is quick: weights load, and connections open, on the first request."""

    name: str
    capabilities: frozenset[Capability] = frozenset()
    batch_size: int = 64
    """How many episodes the runner hands to an agent at once."""
    default_readout: Readout = "generate"
    default_max_tokens: int = MAX_TOKENS
    thinks: bool | None = False
    """Whether it reasons before it answers. None has a run find out with one request."""
    needs_trial: bool = False
    """Whether only a request shows which settings it applies, so that a new run begins with one."""
    saves_replies: bool = True
    """False for a deterministic simulation, whose replies are quicker to make again than to store."""
    price: str | None = None
    """A served model's, as `--price` takes it; empty where none is known."""

    @abstractmethod
    def identity(self) -> Mapping[str, object]:
        """JSON values that decide the replies (revision, adapter, template). A run refuses a change in them."""

    def resume(self, identity: Mapping[str, object]) -> None:  # noqa: B027 (optional)
        """Take from a stored identity whatever was left to this machine to choose, such as the precision."""

    def environment(self) -> Mapping[str, object]:
        """JSON values worth recording that may change between resumes, such as the device."""
        return {}

    def seen(self) -> Mapping[str, object]:
        """JSON values that a server has shown of the model so far. They are stored beside its replies."""
        return {}

    def expect(self, seen: Mapping[str, object]) -> None:  # noqa: B027 (optional)
        """Give no reply from another model than the one that `seen` describes. An empty one starts afresh."""

    def check_settings(self, given: Mapping[str, object], *, thought: bool = False) -> None:  # noqa: B027 (optional)
        """Refuse settings that it would not apply. `given` holds the decoding's; `thought` is what a reply showed."""

    def applied_temperature(self, wanted: float) -> float:
        """The temperature at which it really samples when asked for this one."""
        return wanted

    def notes(self) -> list[str]:
        """Sentences for the manifest and the report about anything done differently than asked."""
        return []

    def count_tokens(self, prompt: Prompt) -> int:
        """Count a prompt's tokens; without a tokenizer, estimate four characters to a token."""
        return (sum(len(message.content) for message in prompt.messages) + len(prompt.prefill)) // 4

    @abstractmethod
    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]: ...

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        raise self._lacks("score", "This request")

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        raise self._lacks("embed", "This request")

    def unload(self) -> None:  # noqa: B027 (most models hold nothing)
        """Leave this machine's memory to another model. The weights load again on the next request."""

    def close(self) -> None:  # noqa: B027 (most models hold nothing)
        """Free weights and connections."""

    def require(self, capabilities: Iterable[Capability], user: str) -> None:
        """Refuse, before any work starts, when `user` needs something this model lacks."""
        for capability in sorted(set(capabilities) - self.capabilities):
            raise self._lacks(capability, user)

    def why_not(self, capability: Capability) -> str:
        """Say why a capability is missing, and what to do."""
        return "Use a local model."

    def _lacks(self, capability: Capability, user: str) -> KairosError:
        return KairosError(
            f"{user} needs {_PURPOSES[capability]}, which {self.name} cannot give. {self.why_not(capability)}"
        )
