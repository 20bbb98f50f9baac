"""Separate a model's reasoning from what it then says."""

import re

THINK_TAGS = ("<think>", "</think>")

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
    for opening, closing in (tags, *_OTHER_TAGS) if tags == THINK_TAGS else (tags,):
        if opening == closing and reply.count(opening) % 2:
            return None
        reply = reply.rpartition(closing)[2]
        if opening in reply:
            return None
    if "<" in reply:
        reply = _TURN_END.split(_TURN_OPENING.sub("", reply), maxsplit=1)[0]
    return reply.strip()
