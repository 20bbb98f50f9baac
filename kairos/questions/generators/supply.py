"""`--data generated:FAMILY,level=N,split=SPLIT,count=N`: distinct questions, evenly from families, levels and forms."""

from collections import deque
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import islice, permutations

from kairos.errors import KairosError, unknown_name
from kairos.questions.dataset import Dataset, Splits
from kairos.questions.generators import arithmetic, logic, programs
from kairos.questions.generators.draft import OPTION_COUNT, Form
from kairos.questions.limits import MAX_ROWS
from kairos.questions.sources.catalog import parse_name
from kairos.records.questions import Question
from kairos.seeding import digest, rng_for

_FORMS = {"arithmetic": arithmetic.FORMS, "logic": logic.FORMS, "code": programs.FORMS}
_LEVELS = (1, 2, 3)
_SPLITS = ("train", "test")
_DEFAULT_COUNT = 3000
_EXAMPLE = "generated:logic,code,level=2,split=train,count=500"
_NOTE = "The generated questions are made by a program, and are not the KAIROS paper's set."
_ORDERS = tuple(permutations(range(OPTION_COUNT)))
# A form counts as used up after this many drafts in a row give nothing new.
_PATIENCE = 100


class Generated:
    def __init__(self, data: str, seed: int) -> None:
        _, families, values = parse_name(data)
        families += values.pop("family").split("+") if "family" in values else []
        self._name, self._seed = data, seed
        self._split = values.pop("split", "test")
        numbers = values.keys() <= {"level", "count"} and all(
            value.isdecimal() and len(value) < 20 for value in values.values()
        )
        if not numbers or self._split not in _SPLITS or int(values.get("count", 1)) == 0:
            raise KairosError(f"Cannot read '{data}'. Write it like {_EXAMPLE}.")
        self._count = int(values.get("count", _DEFAULT_COUNT))
        self._levels = (int(values["level"]),) if "level" in values else _LEVELS
        if self._levels[0] not in _LEVELS:
            raise KairosError(f"There is no difficulty level {values['level']}. Choose from 1 (easiest), 2 and 3.")
        if unknown := set(families) - _FORMS.keys():
            raise unknown_name("question family", min(unknown), _FORMS)
        self._families = [family for family in _FORMS if family in families or not families]

    def load(self) -> Dataset:
        return Dataset(self._name, self._draw(self._split, self._count), [_NOTE])

    def divide(self, limit: int | None, history: int, train: int) -> Splits:
        """History and training questions always come from the generators' training split. They arrive shuffled."""
        scored = limit or self._count
        same_split = self._split == "train"
        drawn = self._draw("train", history + train + (scored if same_split else 0))
        test = drawn[history + train :] if same_split else self._draw("test", scored)
        return Splits(self._name, test, drawn[:history], drawn[history : history + train], [_NOTE])

    def _draw(self, split: str, count: int) -> list[Question]:
        """Return `count` distinct questions. A larger count extends a smaller one.

        A question's text alone decides its split, so train and test share none, whatever their seeds.
        """
        if count > MAX_ROWS:
            raise KairosError(f"Cannot generate {count:,} questions: the limit is {MAX_ROWS:,}.")
        cells = (
            _in_turn([_stream(split, self._seed, family, level, form) for form in _FORMS[family]])
            for level in self._levels
            for family in self._families
        )
        questions = list(islice(_in_turn(cells), count))
        if len(questions) < count:
            raise KairosError(
                f"The generators ran out after {len(questions)} distinct {split} questions of the {count} requested "
                f"({self._name}). Ask for fewer, or allow more families or levels."
            )
        return questions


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
