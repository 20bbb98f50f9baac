"""Separate a model's reasoning from what it then says."""

import re

THINK_TAGS = ("<think>", "</think>")
FINAL_CHANNEL = "<|channel|>final<|message|>"
"""Opens the answer of gpt-oss, which thinks in another channel."""

_OTHER_TAGS = (
    ("[THINK]", "[/THINK]"),  # Mistral
    ("<|think|>", "<|/think|>"),
    ("◁think▷", "◁/think▷"),  # Kimi
    ("<|channel>thought", "<channel|>"),  # Gemma
    ("<unused94>thought", "<unused95>"),  # MedGemma
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Command
    ("<|begin_of_thought|>", "<|end_of_thought|>"),  # OpenThinker
    ("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
)
# Such as Seed's <seed:think>. A <reasoning> block that follows the answer is only its explanation.
_NAMED_TAG = re.compile(r"</?(?!think>)((?:\w+[:_])?(?:think(?:ing)?|thoughts?))>|\A\s*<(reasoning)>", re.IGNORECASE)
# A server that drops special tokens leaves gpt-oss's channel names joined to the text: "analysisHmm.assistantfinalB".
_BARE_CHANNEL = re.compile(r"\A\s*(analysis|commentary)(?=[^\W_])|assistant(analysis|commentary|final)")
_FINAL_CHANNEL = re.compile(r"<\|channel\|>\s*final\b(?:[^<]|<\|constrain\|>){0,80}<\|message\|>")
_TURN_OPENING = re.compile(
    r"\A\s*(?:<s>|<\|im_start\|>assistant|<\|start_header_id\|>assistant<\|end_header_id\|>|<\|turn>model"
    r"|<\|(?:START_RESPONSE|START_TEXT|begin_of_solution)\|>)"
)
_TURN_END = re.compile(
    r"<[|｜](?:im_end|endoftext|eot_id|eom_id|end_of_text|end|assistant_end|return|eot|end▁of▁sentence)[|｜]>|</s>|<end_of_turn>|<eos>"
    r"|<turn\|>|<seed:eos>|<\|(?:END_RESPONSE|END_TEXT|END_OF_TURN_TOKEN|end_of_solution)\|>"
)


def visible_text(reply: str, tags: tuple[str, str] = THINK_TAGS) -> str | None:
    """Return what follows the reasoning, up to the end of the turn, or None when the reasoning never ended.

    A closing tag alone is enough, since some chat templates write the opening one themselves.
    """
    reply = _with_channel_tokens(reply)
    if "<|channel|>" in reply:
        *reasoning, reply = _FINAL_CHANNEL.split(reply)
        if not reasoning:
            return None
    for opening, closing in _pairs(reply, tags):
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
    for opening, closing in _pairs(reply, tags):
        thought, closed, _ = reply.partition(closing)
        if (closed and thought.replace(opening, "").strip()) or (not closed and opening in thought):
            return True
    return "<|channel|>analysis" in _with_channel_tokens(reply)


def thought_closing(reply: str, tags: tuple[str, str] = THINK_TAGS) -> str:
    """Give what would close the thought that a reply opened and left open, if it did."""
    reply = _with_channel_tokens(reply)
    if "<|channel|>" in reply:
        return "" if _FINAL_CHANNEL.search(reply) else f"<|end|><|start|>assistant{FINAL_CHANNEL}"
    for opening, closing in _pairs(reply, tags):
        if reply.count(opening) % 2 if opening == closing else opening in reply.rpartition(closing)[2]:
            return f"\n{closing}"
    return ""


def closing_tag(text: str) -> str:
    """Give the tag that closes a thought whose opening ends this text, as it does some templates' prompts."""
    text = text.rstrip()
    pairs = _pairs(text[text.rfind("<") :], THINK_TAGS)
    return next((closing for opening, closing in pairs if text.endswith(opening)), "")


def without_tags(reply: str, tags: tuple[str, str] = THINK_TAGS) -> str:
    reply = _with_channel_tokens(reply)
    marks = [re.escape(tag) for pair in _pairs(reply, tags) for tag in pair]
    return re.sub("|".join([*marks, r"<\|channel\|>\w+|<\|start\|>assistant|<\|(?:message|end)\|>"]), "", reply)


def _with_channel_tokens(reply: str) -> str:
    return _BARE_CHANNEL.sub(r"<|channel|>\1\2<|message|>", reply)


def _pairs(reply: str, tags: tuple[str, str]) -> list[tuple[str, str]]:
    if tags != THINK_TAGS:
        return [tags]
    name = (tag := _NAMED_TAG.search(reply)) and (tag[1] or tag[2])
    return [tags, *([(f"<{name}>", f"</{name}>")] if name else []), *_OTHER_TAGS]
