"""The many ways in which a row lists its options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kairos.questions.files.tables import plain_name
from kairos.questions.files.values import BadRowError, as_text, structured

LABELLED = re.compile(r"(?:\(([A-Za-z])\)\s*|([A-Za-z])(?:\)\s*|[.:]\s+))(\S.*)", re.DOTALL)
"""An option behind its letter: `(B) text`, `B) text`, `B. text` or `B: text`."""

_LIST_HEADING = re.compile(r"(?:\n[ \t]*|(?<=[?.] ))(?:options|choices|answer choices)[ \t]*:\s*$", re.IGNORECASE)


@dataclass(frozen=True)
class Options:
    texts: tuple[str, ...]
    labels: tuple[str, ...] = ()
    """The row's own names for its options, which its answer then uses."""
    typed: tuple[str, ...] = ()
    """The options as they stood, if labels were taken off their fronts."""


def read_options(value: object) -> Options:
    """Read a list, `{label: text}`, `{text: [...], label: [...]}`, `[{text, label}]` or `one | two | three`."""
    value = structured(value)
    if isinstance(value, list) and value and all(_is_pair(item) for item in value):
        value = dict(value)  # How Arrow gives a map.
    if isinstance(value, dict):
        named = _by_plain_name(value)
        if isinstance(texts := named.get("text"), list):
            return _labelled(texts, named.get("label"))
        # Programs that sort or hash keys reorder them; the letters still say which option is which.
        labels = sorted(value) if all(isinstance(label, str) and len(label) == 1 for label in value) else list(value)
        return _labelled([value[label] for label in labels], labels)
    if isinstance(value, list):
        if value and all(isinstance(item, dict) for item in value):
            items = [_by_plain_name(item) for item in value]
            return _labelled([item.get("text") for item in items], [item["label"] for item in items if "label" in item])
        return from_cells(value)
    text = as_text(value)
    if (text.startswith("[") and text.endswith("]")) or text.startswith(("{'", '{"')):
        raise BadRowError('its options are not a valid list: write them as ["first", "second"]')
    separator = next((mark for mark in ("\n", " | ", "|", ";") if mark in text), "\n")
    return from_cells(text.split(separator))


def from_cells(cells: Sequence[object]) -> Options:
    """Drop unused cells at the end."""
    return Options(_texts(cells))


def without_heading(stem: str) -> str:
    return _LIST_HEADING.sub("", stem).strip()


def _is_pair(item: object) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str)


def _texts(cells: Sequence[object]) -> tuple[str, ...]:
    texts = [as_text(cell) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return tuple(texts)


def _labelled(cells: Sequence[object], labels: object) -> Options:
    if not labels:
        return from_cells(cells)
    if not isinstance(labels, list) or len(labels) != len(cells):
        raise BadRowError("its options and their labels differ in number")
    names = tuple(as_text(label) for label in labels)
    if len(set(names)) < len(names):
        raise BadRowError("two of its options have the same label")
    texts = _texts(cells)
    return Options(texts, names[: len(texts)])


def _by_plain_name(value: dict[object, object]) -> dict[str, object]:
    return {plain_name(str(name)): item for name, item in value.items()}
