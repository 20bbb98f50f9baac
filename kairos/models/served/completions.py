"""Turn a chat completion into replies."""

import math
import re
from dataclasses import dataclass, field, replace
from typing import Any

from kairos.models.served.faults import Fault, Kind
from kairos.models.served.sameness import VIA
from kairos.records.requests import Reply

PARSER_MISMATCH = (
    "Some finished replies had reasoning and no text, so the reasoning was read as the answer. "
    "They were not cut off: the server's reasoning parser does not match the model."
)
FILTERED = "A content filter withheld the reply."
WITHHELD = "(The server billed for reasoning that it does not show.)"

_FINISHED = "stop", "eos", "eos_token", "end_turn", "stop_sequence"
_AT_CAP = "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"
_FILTERS = "content_filter", "safety", "recitation", "refusal", "prohibited_content", "blocklist", "sensitive"
_THOUGHT_PARTS = "thinking", "reasoning", "reasoning_text"
_LOOPED = "The server stopped the reply because it repeated itself."
_UNSEEN_TOKENS = 16
"""No token is shorter than a byte, so more than this many beyond the reply's length were not shown."""
_FREE_LETTER = re.compile(r"(?<![\w'’])(?!I [a-z])[A-Z](?![\w'’])")
_LETTER_TOKEN = re.compile(r"[\WĠ▁]*([A-Z])\W*")


@dataclass(slots=True)
class Completion:
    replies: list[Reply]
    prompt_tokens: int = 0
    completion_tokens: int = 0
    """Both counts are 0 where the server reports none."""
    notes: list[str] = field(default_factory=list)
    source: str = ""
    """The server that answered. Without one, the single reply is the failure of every sample asked for."""

    @property
    def cut(self) -> bool:
        """No reply finished: a model that wrote too much, or a server's hiccup."""
        return all(reply.status == "truncated" for reply in self.replies)

    @property
    def wordless(self) -> bool:
        return not any(reply.text or reply.reasoning for reply in self.replies)


def read_completion(payload: dict[str, Any], prefill: str = "", cap: int | None = None) -> Completion:
    try:
        choices = sorted(payload["choices"], key=lambda choice: choice.get("index") or 0)
        replies = [_read_choice(choice, prefill) for choice in choices]
        usage = payload.get("usage") or {}
        prompt_tokens = int(usage.get("prompt_tokens") or 0)
        # Gemini counts thinking in the total alone.
        written = max(int(usage.get("completion_tokens") or 0), int(usage.get("total_tokens") or 0) - prompt_tokens)
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise Fault(Kind.TRANSIENT, "The reply is not a chat completion.") from None
    if not replies:
        raise Fault(Kind.TRANSIENT, "The reply holds no choices.")
    if all(reply.error == _LOOPED for reply in replies):
        raise Fault(Kind.CRASHED, _LOOPED)
    if cap and cap * len(replies) in (written, usage.get("completion_tokens")):
        replies = [_cut(reply) if reply.status == "ok" else reply for reply in replies]  # Whatever the server says.
    shown = sum(len((reply.reasoning + reply.text).encode()) + _UNSEEN_TOKENS for reply in replies)
    if written > shown and all(reply.status == "ok" and not reply.reasoning for reply in replies):
        replies = [replace(reply, reasoning=WITHHELD) for reply in replies]
    notes = {PARSER_MISMATCH for reply in replies if reply.reasoning and reply.text is reply.reasoning}
    name = VIA.join(filter(None, (_text(payload.get("model")), _text(payload.get("provider")))))
    return Completion([replace(reply, model=name) for reply in replies], prompt_tokens, written, list(notes))


def _cut(reply: Reply) -> Reply:
    """An unfinished thought is no answer, even where it came without any text."""
    return replace(reply, status="truncated", text="" if reply.text is reply.reasoning else reply.text)


def _read_choice(choice: dict[str, Any], prefill: str) -> Reply:
    message, finish = choice.get("message") or {}, (choice.get("finish_reason") or "").lower()
    # A router may report a provider's cut or filter as a plain stop.
    if (native := str(choice.get("native_finish_reason")).lower()).startswith(_FILTERS + _AT_CAP):
        finish = native
    content = message.get("content")
    if not isinstance(content, str | list | None):
        raise TypeError
    parts = content if isinstance(content, list) else []
    inner = [part.get("thinking") or part.get("text") for part in parts if part.get("type") in _THOUGHT_PARTS]
    text = _text(content) or _text(message.get("refusal"))
    thoughts = dict.fromkeys(map(_text, (message.get("reasoning"), message.get("reasoning_content"), *inner)))
    reasoning = "\n\n".join(thought for thought in thoughts if thought.strip())
    if prefill and (text or reasoning):
        # A reasoning parser that saw no thought end takes the rest of an answer for one.
        text, reasoning = (prefill + text, reasoning) if text else (prefill + reasoning, "")
    if finish.startswith(_FILTERS):
        return Reply(text, "failed", reasoning, FILTERED)
    if finish in ("repetition", "repeat"):
        return Reply(text, "failed", reasoning, _LOOPED)
    if finish not in _FINISHED + _AT_CAP:
        raise Fault(Kind.CRASHED, f"The reply did not finish: its finish_reason is {finish[:60] or None!r}.")
    letters = letter_logprobs(choice.get("logprobs"))
    if finish in _AT_CAP:
        return Reply(text if text.strip() else "", "truncated", reasoning, letter_logprobs=letters)
    if reasoning and not text.strip():
        return Reply(reasoning, reasoning=reasoning, letter_logprobs=letters)
    if content is None and not text:
        raise Fault(Kind.CRASHED, "The reply's content is null.")
    return Reply(text, reasoning=reasoning, letter_logprobs=letters)


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content if part.get("type") not in _THOUGHT_PARTS)
    # JSON can carry half of a surrogate pair, which no file can hold.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""


def letter_logprobs(logprobs: Any) -> dict[str, float] | None:
    """Pool the spellings of each capital letter among the alternatives to the answer's first free-standing one."""
    try:
        tokens = logprobs["content"]
        text = "".join(token["token"] for token in tokens)
        reasoning, tag, _ = text.rpartition("</think>")
        letter = _FREE_LETTER.search(text, len(reasoning + tag))
        if letter is None:
            return {}
        end = 0
        for token in tokens:
            end += len(token["token"])
            if end > letter.start():
                break
        mass: dict[str, float] = {}
        for alternative in token["top_logprobs"]:
            if spelled := _LETTER_TOKEN.fullmatch(alternative["token"]):
                mass[spelled[1]] = mass.get(spelled[1], 0.0) + math.exp(alternative["logprob"])
    except (KeyError, TypeError, OverflowError):
        return None
    return {name: math.log(share) for name, share in sorted(mass.items()) if share > 0}
