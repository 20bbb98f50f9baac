"""Separate a model's reasoning from what it then says."""

import re

THINK_TAGS = ("<think>", "</think>")
FINAL_CHANNEL = "<|channel|>final<|message|>"
"""Opens the answer of gpt-oss, which thinks in another channel."""

_OTHER_TAGS = (("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]"), ("◁think▷", "◁/think▷"))
_FINAL_CHANNEL = re.compile(r"<\|channel\|>\s*final\b(?:[^<]|<\|constrain\|>){0,80}<\|message\|>")
_TURN_OPENING = re.compile(r"\A\s*(?:<s>|<\|im_start\|>assistant|<\|start_header_id\|>assistant<\|end_header_id\|>)")
_TURN_END = re.compile(
    r"<[|｜](?:im_end|endoftext|eot_id|eom_id|end_of_text|end|return|eot|end▁of▁sentence)[|｜]>|</s>|<end_of_turn>|<eos>"
)


def visible_text(reply: str, tags: tuple[str, str] = THINK_TAGS) -> str | None:
    """Return what follows the reasoning, up to the end of the turn, or None when the reasoning never ended.

    A closing tag alone is enough, since some chat templates write the opening one themselves.
    """
    if "<|channel|>" in reply:
        *reasoning, reply = _FINAL_CHANNEL.split(reply)
        if not reasoning:
            return None
    for opening, closing in _pairs(tags):
        if opening == closing and reply.count(opening) % 2:
            return None
        reply = reply.rpartition(closing)[2]
        if opening in reply:
            return None
    if "<" in reply:
        reply = _TURN_END.split(_TURN_OPENING.sub("", reply), maxsplit=1)[0]
    return reply.strip()


def holds_thought(reply: str, tags: tuple[str, str] = THINK_TAGS) -> bool:
    """Whether a reply begins or ends a thought. Some models write an empty one when told not to think."""
    for opening, closing in _pairs(tags):
        thought, closed, _ = reply.partition(closing)
        if (closed and thought.replace(opening, "").strip()) or (not closed and opening in thought):
            return True
    return "<|channel|>analysis" in reply


def thought_closing(reply: str, tags: tuple[str, str] = THINK_TAGS) -> str:
    """Give what would close the thought that a reply opened and left open, if it did."""
    if "<|channel|>" in reply:
        return "" if _FINAL_CHANNEL.search(reply) else f"<|end|><|start|>assistant{FINAL_CHANNEL}"
    for opening, closing in _pairs(tags):
        if reply.count(opening) % 2 if opening == closing else opening in reply.rpartition(closing)[2]:
            return f"\n{closing}"
    return ""


def without_tags(reply: str, tags: tuple[str, str] = THINK_TAGS) -> str:
    marks = [re.escape(tag) for pair in _pairs(tags) for tag in pair]
    return re.sub("|".join([*marks, r"<\|channel\|>\w+|<\|start\|>assistant|<\|(?:message|end)\|>"]), "", reply)


def _pairs(tags: tuple[str, str]) -> tuple[tuple[str, str], ...]:
    return (tags, *_OTHER_TAGS) if tags == THINK_TAGS else (tags,)
