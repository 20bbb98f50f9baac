"""Read which option a reply chooses, without ever guessing."""

import contextlib
import json
import re
from collections.abc import Sequence
from functools import lru_cache

from kairos.answers.commitments import ReplyParser
from kairos.answers.markup import plain
from kairos.answers.references import NO_OPTION, OptionReader, fold_quoted_options, without_part_labels
from kairos.answers.thinking import visible_text
from kairos.answers.voices import own_words
from kairos.records.questions import LETTERS

_USUAL_CUE = r"(?:The (?:best |correct )?answer is:?|(?:Final a|A)nswer:)"
_USUAL_OPENING = re.compile(
    rf"""\s*(?:You: )?(?:\*\*)?(?:{_USUAL_CUE}(?:\*\*)? )?["*]{{0,2}}\(?([A-Z])(?:[).]|\Z|(?=\*\*)) ?"""
)
_USUAL_ENDINGS = frozenset(["", ".", '"', '".', '."', "**", "**.", ".**"])
_USUAL_LAST_LINE = re.compile(rf"[.!]\s*\n((?:\*\*)?{_USUAL_CUE} ?[^\n]+)\Z")
_RIVAL_CUE = re.compile(r"answer|question:|boxed", re.IGNORECASE)
_JSON_ANSWER = re.compile(
    r"""[{,]\s{0,40}["'](?:(?:final|correct|best|my|selected)[_ ]?)?(?:answer|choice|option)["']\s{0,40}:\s{0,40}"""
    r"""("(?:[^"\\]|\\.)*+"|'[^']*+'|\[[^\[\]]*+\]|[\w.+-]+)""",
    re.IGNORECASE,
)
_reader = lru_cache(maxsize=4096)(OptionReader)


def extract_answer(reply: str, options: Sequence[str]) -> int | None:
    """Return the 0-based index of the option that the reply commits to, or None when it commits to no single one."""
    option = _in_usual_form(reply, options)
    if option is not None:
        return option
    text = visible_text(reply)
    if not text:
        return None
    fields = {_read(_json_text(value), options) for value in _JSON_ANSWER.findall(text)} if "{" in text else set()
    if len(fields) > 1:
        return None
    option = fields.pop() if fields else _read(text, options)
    return None if option == NO_OPTION else option


def _in_usual_form(reply: str, options: Sequence[str]) -> int | None:
    """Read a letter, alone or with exactly its option's text, whatever that text holds."""
    opening = _USUAL_OPENING.match(reply)
    if opening is None or (index := LETTERS.index(opening[1])) >= len(options):
        return None
    rest, option = reply[opening.end() :].strip(), options[index].strip()
    if rest in _USUAL_ENDINGS and rest not in options:
        return index
    if rest.startswith(option) and rest[len(option) :].strip() in _USUAL_ENDINGS:
        return index
    return None


def _json_text(value: str) -> str:
    with contextlib.suppress(ValueError):
        if value.startswith('"'):
            return str(json.loads(value, strict=False))
    return value


def _read(text: str, options: Sequence[str]) -> int:
    option = _in_usual_form(text, options)
    if option is not None:
        return option
    last = _USUAL_LAST_LINE.search(text, max(0, text.rfind("\n") - 3))
    if (
        last
        and not _RIVAL_CUE.search(text, 0, last.start())
        and (option := _in_usual_form(last[1], options)) is not None
    ):
        return option
    stripped = tuple(option.strip() for option in options)
    if stripped.count(text) == 1:
        return stripped.index(text)
    reader = _reader(stripped)
    text = fold_quoted_options(plain(fold_quoted_options(text, stripped)), reader.texts)
    return ReplyParser(own_words(without_part_labels(text), reader.texts), reader).option()
