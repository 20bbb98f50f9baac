"""When two questions are the same question, whatever their ids, sources and option order."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from kairos.records.questions import Answer, Question
from kairos.seeding import digest

_QUOTES = re.compile("[\"'‘’“”`]")


def content_keys(question: Question) -> frozenset[str]:
    """Keys of which two copies of a question share at least one.

    The text alone will not do: "Which statement is true?" opens many different questions. So copies share the text
    and either the gold answer (MMLU-Pro gives MMLU's questions more options) or the options (a corrected gold).
    """
    keys = frozenset(_keys(question.text, question.options, question.answer))
    # Conversion may respell the gold, so a converted question also keeps the key of its option-less original.
    return keys | {_keys(question.text, (), "")[1]} if "conversion" in question.extra else keys


def exact_key(question: Question) -> str:
    """One key for the very same question, whatever its id and the order of its options. Advisor pools store it."""
    return digest(question.kind, question.text, sorted(question.options), question.task.spell(question.answer))


def family_key(question: Question) -> str:
    """One key for all the variants of a question, such as BrainTeaser's rewordings of one puzzle."""
    if family := question.extra.get("variant_of"):
        return _hash("variant", str(family))
    return _keys(question.text, question.options, question.answer)[0]


def overlap_keys(question: Question) -> frozenset[str]:
    """Keys of which a question shares at least one with its copies and variants. Safe to store: they are hashes."""
    keys = content_keys(question)
    return keys | {family_key(question)} if question.extra.get("variant_of") else keys


def overlapping(questions: Iterable[Question], others: Iterable[Question]) -> list[Question]:
    """Return those of `questions` that are a copy or a variant of one of `others`."""
    known = {key for other in others for key in overlap_keys(other)}
    return [question for question in questions if not known.isdisjoint(overlap_keys(question))]


def separate_copies(questions: Iterable[Question]) -> tuple[list[Question], list[tuple[Question, Question]]]:
    """Return the distinct questions, and each later copy paired with the question it repeats."""
    first: dict[str, Question] = {}
    distinct, copies = [], []
    for question in questions:
        keys = sorted(content_keys(question))
        if original := next((first[key] for key in keys if key in first), None):
            copies.append((question, original))
        else:
            distinct.append(question)
            first.update(dict.fromkeys(keys, question))
    # One private copy makes the text private, whichever copy is kept.
    private = {id(original) for copy, original in copies if copy.private}
    return [replace(each, private=True) if id(each) in private else each for each in distinct], copies


@lru_cache(maxsize=1 << 15)
def _keys(text: str, options: tuple[str, ...], answer: Answer) -> tuple[str, str]:
    stem, choices = _plain(text), list(map(_plain, options))
    gold = choices[answer] if isinstance(answer, int) else _plain(answer)
    return _hash("gold", stem, gold), _hash("options", stem, *sorted(choices))


def _plain(text: str) -> str:
    return _QUOTES.sub("", "".join(unicodedata.normalize("NFKC", text).casefold().split())).rstrip(".?!:")


def _hash(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=12).hexdigest()
