"""Check what a caller gives `Trust`, and tell which of its answers mean the same."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from baremem.trust.similar import words_of
from kairos.answers.choice import extract_answer
from kairos.errors import KairosError
from kairos.records.questions import LETTERS

MOST_DIMENSIONS = 16_384
_WHOLE = re.compile(r"^(-?\d+)\.0$")


class Answers:
    """Turns an answer into its meaning: its place among the options, or without options its plain form."""

    def __init__(self, options: Iterable[Hashable] | None) -> None:
        if isinstance(options, str | bytes | Mapping) or not isinstance(options, Iterable | None):
            raise KairosError(f"Give the options as a list of answers, not {options!r:.80}.")
        self.options = () if options is None else tuple(map(_checked, options))
        self._places = {option: place for place, option in enumerate(self.options)}
        if options is not None and not (2 <= len(self._places) == len(self.options) and None not in self._places):
            raise KairosError("Give at least two options, all different and none of them None.")

    def meaning(self, answer: Hashable) -> Hashable:
        """None for no answer, and for one that is none of the options."""
        if not self.options:
            return _plain(_checked(answer))
        if (place := self._places.get(_checked(answer))) is not None or is_silence(answer):
            return place
        alike = [place for place, option in enumerate(self.options) if _plain(str(option)) == _plain(str(answer))]
        if len(alike) == 1:
            return alike[0]
        is_reply = isinstance(answer, str) and len(self.options) <= len(LETTERS)
        return extract_answer(str(answer), list(map(str, self.options))) if is_reply else None


def is_silence(answer: Hashable) -> bool:
    return _plain(answer) is None


def checked_names(advice: Mapping[str, object], example: str) -> tuple[str, ...]:
    if not isinstance(advice, Mapping) or not all(isinstance(name, str) for name in advice):
        raise KairosError(f"Give a dict from each advisor's name, which is text, such as {example}.")
    return tuple(advice)


def checked_words(question: str | None, topic: Hashable) -> tuple[int, ...]:
    if not isinstance(question, str | None):
        raise KairosError(f"The question is text, not {type(question).__name__}. A vector goes to `embedding`.")
    return words_of(question or "", None if topic is None else str(topic))


def checked_confidence(confidence: float | None) -> float | None:
    if confidence is not None and not (isinstance(confidence, SupportsFloat) and 0 <= confidence <= 1):
        raise KairosError(f"The confidence is a probability from 0 to 1, not {confidence!r:.80}.")
    return None if confidence is None else float(confidence)


def unit_vector(embedding: ArrayLike) -> np.ndarray:
    try:
        vector = np.asarray(embedding, np.float64)
    except (TypeError, ValueError):
        vector = np.zeros(0)
    if vector.ndim != 1 or not 0 < len(vector) <= MOST_DIMENSIONS or not np.isfinite(size := np.linalg.norm(vector)):
        raise KairosError(f"An embedding is one list of 1 to {MOST_DIMENSIONS:,} finite numbers.")
    return (vector / (size or 1.0)).astype(np.float32)


def _checked(answer: Hashable) -> Hashable:
    try:
        hash(answer)
    except TypeError:
        raise KairosError(f"An answer is text, a number or a tuple, not {answer!r:.80}. Convert it to one.") from None
    return answer


def _plain(answer: Hashable) -> Hashable:
    """Text without regard to letter case, spacing and a last full stop, and a number as its text.

    Blank text is no answer, nor is the NaN of an empty cell.
    """
    if isinstance(answer, float | np.floating):
        answer = None if np.isnan(answer) else str(answer)
    if isinstance(answer, str | int | np.integer | np.bool_):
        return _WHOLE.sub(r"\1", " ".join(str(answer).casefold().split()).removesuffix(".")) or None
    return answer
