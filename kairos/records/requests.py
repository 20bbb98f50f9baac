"""What a model is asked, and what it gives back."""

from dataclasses import dataclass
from typing import Literal

Readout = Literal["generate", "letter", "score"]
Status = Literal["ok", "truncated", "failed", "pending"]
"""`failed` is final for that request (content filter, context length); `pending` is tried again on the next run."""

PROMPT_CUT = (
    "The server reported reading far fewer tokens than some prompts hold, so it seems to cut them, and the model "
    "may not have seen the peers' history. Enlarge its context (Ollama: OLLAMA_CONTEXT_LENGTH), "
    "then start a new run with --no-cache."
)
"""The note that puts a run's figures in doubt: a lost history looks like rapport having no effect."""
NO_ROOM = "The context ended a reply before --max-tokens did. Enlarge the context, or lower --rounds or --peers."
"""The `error` of a truncated reply that a higher cap would not have saved."""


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
    model: str = ""
    """The model that a server named as the writer."""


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
