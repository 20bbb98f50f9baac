"""What every model backend implements: batches of requests in, batches of results out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from kairos.errors import KairosError

Capability = Literal["score", "embed", "steer", "continue"]
Readout = Literal["generate", "letter", "score"]
Status = Literal["ok", "truncated", "failed", "pending"]
"""`failed` is final for that request (content filter, context length); `pending` is tried again on the next run."""

MAX_TOKENS, THINKING_MAX_TOKENS = 2048, 8192
"""The default caps on a reply. MMLU-Pro allows the first."""

PROMPT_CUT = (
    "The server reported reading far fewer tokens than some prompts hold, so it seems to cut them, and the model "
    "may not have seen the peers' history. Enlarge its context (Ollama: OLLAMA_CONTEXT_LENGTH), "
    "then start a new run with --no-cache."
)
"""The note that puts a run's figures in doubt: a lost history looks like rapport having no effect."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Bias:
    """Add `value` to every attention score on the tokens of `messages[message].content[start:end]`."""

    message: int
    start: int
    end: int
    value: float


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: tuple[Message, ...]
    prefill: str = ""
    """Text that opens the assistant's turn. A model that cannot `score` gets one only with `answer_now`."""
    bias: tuple[Bias, ...] = ()
    begun: str = ""
    """What a model that can `continue` wrote before it was cut off. The prefill follows it, outside any thought."""


@dataclass(frozen=True, slots=True)
class GenerateRequest:
    """One sample. Requests that differ only in `sample` share a prefill, or one HTTP call."""

    prompt: Prompt
    max_tokens: int
    temperature: float
    seed: int
    sample: int = 0
    letter_logprobs: bool = False
    """Ask a model that cannot `score` for `Reply.letter_logprobs`."""
    answer_now: bool = False
    """Skip any thinking. A model may ignore the prefill; where it does not, the reply's text begins with it."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    status: Status = "ok"
    reasoning: str = ""
    """Reasoning that a server returned apart from the text."""
    error: str = ""
    letter_logprobs: dict[str, float] | None = None
    """Log-probability of each capital letter where the reply first writes a free-standing one.

    It is empty when the reply has no such letter, and None when no log-probabilities were given.
    """
    prompt_tokens: int = 0
    """Counted on one reply of those that shared the prompt, so that totals add up."""
    completion_tokens: int = 0
    forced: bool = False
    """It reached the cap and was then asked for its answer. `reasoning` holds all that it wrote before that."""


@dataclass(frozen=True, slots=True)
class ScoreRequest:
    prompt: Prompt
    continuations: tuple[str, ...]
    """Each follows the prompt's prefill directly, so it carries its own leading space."""


@dataclass(frozen=True, slots=True)
class Scores:
    logprobs: tuple[float, ...]
    """Each continuation's summed log-probability."""
    lengths: tuple[int, ...]
    """Each continuation's length in tokens."""
    prompt_tokens: int = 0


@dataclass(frozen=True, slots=True)
class EmbedRequest:
    prompt: Prompt
    continuations: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Embedding:
    """Hidden states from a third, two thirds and all of the depth, concatenated, as float16 bytes."""

    prompt: bytes
    """The mean over the prompt's tokens."""
    continuations: tuple[bytes, ...] = ()
    """The state at each continuation's last token."""
    prompt_tokens: int = 0


Result = TypeVar("Result", Reply, Scores, Embedding)
OnDone = Callable[[Sequence[tuple[int, Result]]], None]
"""Receives (position in the batch, result) pairs. A backend calls it as soon as they exist, before taking new work."""


def ignore(_: Sequence[tuple[int, Any]]) -> None:
    """The `OnDone` of a caller who only wants the returned list."""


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
    saves_replies: bool = True
    """False for a deterministic simulation, whose replies are quicker to make again than to store."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """JSON values that decide the replies (revision, adapter, template). A run refuses a change in them."""

    def resume(self, identity: dict[str, Any]) -> None:  # noqa: B027 (optional)
        """Take from a stored identity whatever was left to this machine to choose, such as the precision."""

    def environment(self) -> dict[str, Any]:
        """JSON values worth recording that may change between resumes, such as the device."""
        return {}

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
