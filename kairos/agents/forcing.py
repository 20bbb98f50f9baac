"""Get an answer from a reply that was cut off, so that hard questions are not the ones that drop out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kairos.agents.tally import Tags
from kairos.answers.thinking import thought_closing, visible_text, without_tags
from kairos.models.base import MAX_TOKENS, Model
from kairos.prompts.rendering import answer_cue, render
from kairos.records.questions import Kind
from kairos.records.requests import GenerateRequest, Message, Reply
from kairos.seeding import seed_for

_FINAL_CUE = "Final answer:"
_CHOSEN = re.compile(r"\W*Answer:\W*[A-Z]\)")
_STATED = re.compile(rf"\W*{_FINAL_CUE}\s*[^\n]*[^\s:](?=[ \t]*\n)")
_LETTER_TOKENS, _CHOICE_TOKENS, _RESULT_TOKENS = 8, 32, 64
_TRIES = 3


@dataclass(frozen=True, slots=True)
class Cut:
    request: GenerateRequest
    reply: Reply
    kind: Kind | None
    """What was asked for; None for prose."""


def is_cut(reply: Reply, tags: Tags) -> bool:
    return reply.status == "truncated" or (reply.status == "ok" and visible_text(reply.text, tags) is None)


def force(model: Model, cuts: Sequence[Cut], tags: Tags, max_tokens: int) -> list[Reply]:
    """Give each cut reply's forced form, whose reasoning is all that was written before, or else the reply itself."""
    replies, ample = [cut.reply for cut in cuts], min(max_tokens, MAX_TOKENS)
    written = ["\n\n".join(filter(None, (reply.reasoning, reply.text))) for reply in replies]
    asked = {at: _request(model, cut, written[at], tags, ample) for at, cut in enumerate(cuts)}
    shown = list(written)
    for _ in range(_TRIES):
        again = {}
        for (at, request), ending in zip(asked.items(), model.generate(list(asked.values())), strict=True):
            if ending.status == "pending":
                replies[at] = ending
            elif ending.status == "failed":
                # A reply that filled the context leaves no room for the question about it.
                shown[at] = _without_middle(shown[at])
                again[at] = _request(model, cuts[at], shown[at], tags, ample)
            elif (text := _answer_in(ending, cuts[at].kind, tags, cued=bool(request.prompt.begun))) is not None:
                thought = "\n\n".join(filter(None, (written[at], ending.reasoning)))
                replies[at] = replace(cuts[at].reply, text=text, status="ok", reasoning=thought, forced=True)
            elif request.max_tokens < MAX_TOKENS and _deserves_room(cuts[at].kind, model):
                # Some served models cannot be kept from thinking first, and a few results are long.
                again[at] = replace(request, max_tokens=MAX_TOKENS)
        if not (asked := again):
            break
    return replies


def _request(model: Model, cut: Cut, written: str, tags: Tags, ample: int) -> GenerateRequest:
    prompt, kind = cut.request.prompt, cut.kind
    if kind == "choice":
        prefill, room = f"{answer_cue()} (", _LETTER_TOKENS if "continue" in model.capabilities else _CHOICE_TOKENS
    else:
        prefill, room = ("", ample) if kind in (None, "code") else (_FINAL_CUE, _RESULT_TOKENS)
    if prefill and "continue" in model.capabilities:
        prompt = replace(prompt, begun=written + thought_closing(written, tags), prefill=prefill)
    else:
        # Chat templates drop the thoughts of earlier turns, so this one goes as plain words.
        said = Message("assistant", without_tags(written, tags).strip() or "…")
        demand = render("kairos.prompts", "out_of_room.jinja", kind=kind, cue=answer_cue(), final_cue=_FINAL_CUE)
        prompt = replace(prompt, messages=(*prompt.messages, said, Message("user", demand)), prefill=prefill)
    seed = seed_for(cut.request.seed, cut.request.sample)
    return GenerateRequest(prompt, room, cut.request.temperature, seed, answer_now=True)


def _deserves_room(kind: Kind | None, model: Model) -> bool:
    """Prose and programs had theirs already, and a local model that was handed the cue needs none for a letter."""
    return kind not in (None, "code") and not (kind == "choice" and "continue" in model.capabilities)


def _answer_in(ending: Reply, kind: Kind | None, tags: Tags, *, cued: bool) -> str | None:
    """An ending that runs on counts only if it opens with its answer."""
    text = visible_text(ending.text, tags)
    if text is None:
        return None
    opening = None if kind in (None, "code") else (_CHOSEN if kind == "choice" else _STATED).match(text)
    # A model that was handed the bracket has answered with its letter, however soon it stops after that.
    if opening and (ending.status != "ok" or (cued and kind == "choice")):
        return opening[0]
    return text if ending.status == "ok" else None


def _without_middle(text: str) -> str:
    return f"{text[: len(text) // 8]} … {text[len(text) - 3 * len(text) // 8 :]}"
