"""Draw distinct questions evenly from the chosen families, levels and forms."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import islice, permutations
from typing import Literal

from kairos.errors import KairosError, unknown_name
from kairos.questions.generators import arithmetic, logic, programs
from kairos.questions.generators.draft import OPTION_COUNT, Form
from kairos.records.questions import Question
from kairos.seeding import digest, rng_for

_FORMS = {"arithmetic": arithmetic.FORMS, "logic": logic.FORMS, "code": programs.FORMS}
FAMILIES = tuple(_FORMS)
LEVELS = (1, 2, 3)

_SPLITS = ("train", "test")
_ORDERS = tuple(permutations(range(OPTION_COUNT)))
# A form counts as used up after this many drafts in a row give nothing new.
_PATIENCE = 100


def generate(
    split: Literal["train", "test"],
    count: int,
    seed: int,
    families: Sequence[str] | None = None,
    level: int | None = None,
) -> list[Question]:
    """Return `count` distinct questions. A larger count extends a smaller one.

    A question's text alone decides its split, so train and test share none, whatever their seeds.
    """
    if split not in _SPLITS:
        raise unknown_name("split", str(split), _SPLITS)
    if count < 0:
        raise KairosError(f"Cannot generate {count} questions. Give a count of 0 or more.")
    if level is not None and level not in LEVELS:
        raise KairosError(f"There is no difficulty level {level!r}. Choose from 1 (easiest), 2 and 3.")
    chosen = _chosen_families(families)
    levels = [each for each in LEVELS if level in (None, each)]
    cells = (
        _in_turn([_stream(split, seed, family, each, form) for form in _FORMS[family]])
        for each in levels
        for family in chosen
    )
    questions = list(islice(_in_turn(cells), count))
    if len(questions) < count:
        raise KairosError(
            f"The generators ran out after {len(questions)} distinct {split} questions of the {count} requested "
            f"({', '.join(chosen)}; level {', '.join(map(str, levels))}). "
            "Ask for fewer, or allow more families or levels."
        )
    return questions


def _chosen_families(families: Sequence[str] | None) -> list[str]:
    if families is None:
        return list(FAMILIES)
    names = [families] if isinstance(families, str) else families
    if not names:
        raise KairosError(f"No question family was chosen. Choose from: {', '.join(FAMILIES)}.")
    for name in names:
        if name not in FAMILIES:
            raise unknown_name("question family", name, FAMILIES)
    return [family for family in FAMILIES if family in names]


def _in_turn(streams: Iterable[Iterator[Question]]) -> Iterator[Question]:
    waiting = deque(streams)
    while waiting:
        stream = waiting.popleft()
        if (question := next(stream, None)) is not None:
            yield question
            waiting.append(stream)


def _stream(split: str, seed: int, family: str, level: int, form: Form) -> Iterator[Question]:
    rng = rng_for("generated", split, seed, family, level, form.__name__)
    seen: set[str] = set()
    misses = 0
    while misses < _PATIENCE:
        misses += 1
        draft = form(rng, level)
        if len(set(draft.options)) < OPTION_COUNT:
            continue
        for gold in rng.choice(_ORDERS):
            text = draft.ask(gold)
            if _split_of(text) == split:
                break
        else:
            continue
        if text in seen:
            continue
        seen.add(text)
        misses = 0
        order = rng.choice(_ORDERS)
        options = tuple(str(draft.options[index]) for index in order)
        yield Question(
            id=f"{family}-{digest(text, options)[:16]}",
            text=text,
            options=options,
            answer=order.index(gold),
            category="reasoning",
            source=f"generated-{family}",
            extra={"level": level, "form": form.__name__},
        )


def _split_of(text: str) -> str:
    # Runs about twice a question, where `digest` would spend most of its time encoding JSON.
    return _SPLITS[blake2b(text.encode()).digest()[0] % 2]
