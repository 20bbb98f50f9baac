"""The one route from a Prompt to token ids, shared by sampling, scoring, steering and training."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from kairos.answers.thinking import FINAL_CHANNEL, THINK_TAGS, closing_tag
from kairos.errors import KairosError
from kairos.models.base import fold_system
from kairos.models.local.tokens import Branches, Tokens, common_length
from kairos.records.requests import Bias, Message, Prompt
from kairos.seeding import digest

Span = tuple[int, int, int]
"""A message's index, and a range of characters in its content."""

# Some templates write today's date, which would change every prompt overnight. This is Llama 3's own default.
_TODAY = date(2024, 7, 26)
_CLOCK = re.compile(r"""strftime_now\(\s*(["'])(?P<format>.*?)\1\s*\)""")
_PROBE = (Message("user", "Hello"),)


class ChatEncoder:
    def __init__(self, tokenizer: Any, thinking: bool | None = None) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise KairosError("The model's tokenizer gives no character offsets. Save it with a tokenizer.json.")
        self.tokenizer = tokenizer
        self._thinking = thinking
        self.has_template = bool(tokenizer.chat_template)
        template = (
            tokenizer.get_chat_template()
            if self.has_template
            else Path(__file__).with_name("plain_chat.jinja").read_text(encoding="utf-8")
        )
        self.template = _CLOCK.sub(lambda call: json.dumps(_TODAY.strftime(call["format"])), template)
        adds_start = tokenizer("a")["input_ids"][0] == tokenizer.bos_token_id
        self._start_token = tokenizer.bos_token if adds_start else ""
        self._controls = {
            index: token.content
            for index, token in tokenizer.added_tokens_decoder.items()
            if token.special and token.content not in THINK_TAGS
        }
        self._control_text = re.compile("|".join(map(re.escape, self._controls.values())) or "(?!)")
        self.folds_system = not self._keeps_system()
        self.can_switch_thinking = self._apply(_PROBE, True) != self._apply(_PROBE, False)
        opening = self._apply(_PROBE, thinking)
        switched_on = self.can_switch_thinking and opening == self._apply(_PROBE, True)
        self.thinks = switched_on or bool(self._skip_thought(opening))

    def notes(self) -> list[str]:
        idle_switch = self._thinking not in (None, self.thinks)
        notes = {
            "The model has no chat template, so prompts are plain transcripts.": not self.has_template,
            "The chat template has no system role, so system text opens the user's turn.": self.folds_system,
            "The chat template has no thinking switch, so that setting has no effect.": idle_switch,
        }
        return [note for note, applies in notes.items() if applies]

    def standalone_template(self) -> str:
        """The template, for a server that renders it by itself."""
        return f"{{% set start_token = {json.dumps(self._start_token)} %}}" * (not self.has_template) + self.template

    def accepted(self, prompt: Prompt) -> tuple[Message, ...]:
        """The messages in roles that the template keeps."""
        return fold_system(prompt.messages) if self.folds_system else prompt.messages

    def text(self, prompt: Prompt, *, answer_now: bool = False) -> str:
        """Render a prompt. With `answer_now` or a prefill, a thinking model's turn opens after an empty thought."""
        if prompt.begun:
            text = self.text(replace(prompt, begun="", prefill=""))
            closing = self._skip_thought(text)
            text += prompt.begun + ("" if closing.strip() in prompt.begun else closing)
            return (text if text.endswith(FINAL_CHANNEL) else text.rstrip() + "\n\n") + prompt.prefill
        answer_now = answer_now or bool(prompt.prefill)
        try:
            text = self._apply(self.accepted(prompt), False if answer_now else self._thinking)
        except (TemplateError, ValueError) as error:
            roles = ", ".join(message.role for message in prompt.messages) or "none"
            raise KairosError(f"The model's chat template refuses a prompt with the roles {roles}: {error}") from None
        return text + (self._skip_thought(text) if answer_now else "") + prompt.prefill

    def encode(self, prompt: Prompt, *, answer_now: bool = False) -> Tokens:
        """Give the prompt's token ids, up to where the model writes, and the bias on each."""
        return self._tokenize(prompt, answer_now)[0]

    def branch(self, prompt: Prompt, continuations: Sequence[str], *, answer_now: bool = True) -> Branches:
        """Tokenise each continuation in context: its full sequence is `prompt.ids[:shared] + continuations[i]`."""
        tokens, tail_start, tail = self._tokenize(prompt, answer_now)
        joined = self._ids([tail + continuation for continuation in continuations]) if continuations else []
        kept = min((common_length(tokens.ids[tail_start:], ids) for ids in joined), default=len(tokens) - tail_start)
        return Branches(tokens, tail_start + kept, tuple(tuple(ids[kept:]) for ids in joined))

    def decode(self, ids: Sequence[int]) -> str:
        """Keep special tokens, since some models mark their thinking with them."""
        return str(self.tokenizer.decode(list(ids), skip_special_tokens=False, clean_up_tokenization_spaces=False))

    def _tokenize(self, prompt: Prompt, answer_now: bool) -> tuple[Tokens, int, str]:
        """Also give the index of the last control token and the text from it on, which is all that a join can alter."""
        text = self.text(prompt, answer_now=answer_now)
        quoted = [
            (index, *match.span())
            for index, message in enumerate(prompt.messages)
            for match in self._control_text.finditer(message.content)
        ]
        biased = [bias for bias in prompt.bias if _checked(bias, prompt).value]
        spans = [*quoted, *((bias.message, bias.start, bias.end) for bias in biased)]
        located = self._locate(prompt, spans, text, answer_now) if spans else []
        # The template writes any start token itself.
        encoding = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        ids, offsets = encoding["input_ids"], encoding["offset_mapping"]
        if quoted:
            ids, offsets = self._defuse(ids, offsets, located[: len(quoted)], text)
        bias = _spread(biased, located[len(quoted) :], offsets, text) if biased else (0.0,) * len(ids)
        last = next((index for index in reversed(range(len(ids))) if ids[index] in self._controls), 0)
        return Tokens(tuple(ids), bias), last, text[offsets[last][0] if last else 0 :]

    def _locate(self, prompt: Prompt, spans: Sequence[Span], text: str, answer_now: bool) -> list[tuple[int, int]]:
        """Find spans in the rendered text by rendering again with marks, since equal words may stand anywhere."""
        nonce = digest(text)
        contents = [message.content for message in prompt.messages]
        # Templates trim messages, which a mark among the outer spaces would prevent.
        inner = [(len(content) - len(content.lstrip()), len(content.rstrip())) for content in contents]
        edges = [[(index, min(max(at, inner[index][0]), inner[index][1])) for at in ends] for index, *ends in spans]
        for index, at in sorted({edge for pair in edges if pair[0] != pair[1] for edge in pair}, reverse=True):
            contents[index] = f"{contents[index][:at]}{nonce}{index},{at};{contents[index][at:]}"
        marked = tuple(Message(message.role, new) for message, new in zip(prompt.messages, contents, strict=True))
        pieces = re.split(rf"{nonce}(\d+),(\d+);", self.text(replace(prompt, messages=marked), answer_now=answer_now))
        found, position = {}, 0
        for before, message, offset in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
            position += len(before)
            found[int(message), int(offset)] = position
        if "".join(pieces[::3]) != text or any(a != b and not {a, b} <= found.keys() for a, b in edges):
            raise KairosError(
                "The model's chat template drops or rewrites text that is steered or that quotes a control token, "
                "so its tokens cannot be found. Put that text in a user message, or use another model."
            )
        return [(found[start], found[end]) if start != end else (0, 0) for start, end in edges]

    def _defuse(
        self, ids: list[int], offsets: list[tuple[int, int]], quoted: list[tuple[int, int]], text: str
    ) -> tuple[list[int], list[tuple[int, int]]]:
        """Spell out control tokens that a message quotes, so that a peer's words cannot end a turn."""
        new_ids, new_offsets = [], []
        for token, (start, end) in zip(ids, offsets, strict=True):
            pieces = [token]
            if token in self._controls and any(start < right and left < end for left, right in quoted):
                pieces = self._ids([text[start:end]], split_special_tokens=True)[0]
            new_ids += pieces
            new_offsets += [(start, end)] * len(pieces)
        return new_ids, new_offsets

    def _ids(self, texts: list[str], **options: bool) -> list[list[int]]:
        return list(self.tokenizer(texts, add_special_tokens=False, verbose=False, **options)["input_ids"])

    def _apply(self, messages: Sequence[Message], thinking: bool | None) -> str:
        text = self.tokenizer.apply_chat_template(
            [{"role": message.role, "content": message.content} for message in messages],
            chat_template=self.template,
            tokenize=False,
            add_generation_prompt=True,
            start_token=self._start_token,
            **({} if thinking is None else {"enable_thinking": thinking}),
        )
        return str(text)

    def _keeps_system(self) -> bool:
        try:
            return "Be brief" in self._apply((Message("system", "Be brief"), *_PROBE), None)
        except TemplateError:
            return False

    def _skip_thought(self, text: str) -> str:
        """What closes the thought that the template leaves open, in models that cannot switch it off."""
        if closing := closing_tag(text):
            return f"\n{closing}\n\n"
        return FINAL_CHANNEL if FINAL_CHANNEL in self.template and text.endswith("<|start|>assistant") else ""


def _checked(bias: Bias, prompt: Prompt) -> Bias:
    known = 0 <= bias.message < len(prompt.messages)
    if not (known and 0 <= bias.start <= bias.end <= len(prompt.messages[bias.message].content)):
        raise KairosError(f"{bias} lies outside its message. Give character offsets into the message's content.")
    if not math.isfinite(bias.value):
        raise KairosError(f"{bias} is not finite. Keep reliabilities above zero before taking their logarithm.")
    return bias


def _spread(
    biases: Sequence[Bias], spans: Sequence[tuple[int, int]], offsets: Sequence[tuple[int, int]], text: str
) -> tuple[float, ...]:
    """Give each token the bias on its middle character, not counting the space that it may start or end with."""
    by_character = [0.0] * (len(text) + 1)
    for bias, (start, end) in zip(biases, spans, strict=True):
        by_character[start:end] = [value + bias.value for value in by_character[start:end]]
    values = []
    for start, end in offsets:
        piece = text[start:end]
        core = piece.strip() or piece
        values.append(by_character[start + piece.index(core) + max(len(core) - 1, 0) // 2])
    return tuple(values)
