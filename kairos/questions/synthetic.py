"""`--data generated:FAMILY,level=N,split=SPLIT,count=N`: the generators as a source."""

from dataclasses import dataclass
from typing import Literal

from kairos.errors import KairosError
from kairos.questions.dataset import Dataset, Splits
from kairos.questions.generators import generate
from kairos.questions.limits import MAX_ROWS
from kairos.questions.sources.catalog import parse_name
from kairos.records.questions import Question

_DEFAULT_COUNT = 3000
_NOTE = "The generated questions are made by a program, and are not the KAIROS paper's set."


@dataclass(frozen=True)
class Generated:
    name: str
    seed: int
    families: list[str] | None
    level: int | None
    split: Literal["train", "test"]
    count: int | None

    @classmethod
    def parse(cls, data: str, seed: int) -> "Generated":
        _, families, values = parse_name(data)
        families += values.pop("family").split("+") if "family" in values else []
        split = values.pop("split", "test")
        numbers = values.keys() <= {"level", "count"} and all(value.isdecimal() for value in values.values())
        if not numbers or split not in ("train", "test") or values.get("count") == "0":
            raise KairosError(
                f"Cannot read '{data}'. Write it like generated:logic,code,level=2,split=train,count=500."
            )
        level, count = (int(values[key]) if key in values else None for key in ("level", "count"))
        return cls(data, seed, families or None, level, "train" if split == "train" else "test", count)

    def load(self) -> Dataset:
        return Dataset(self.name, self._draw(self.split, self.count or _DEFAULT_COUNT), [_NOTE])

    def divide(self, limit: int | None, history: int, train: int) -> Splits:
        """History and training questions always come from the generators' training split. They arrive shuffled."""
        scored = limit or self.count or _DEFAULT_COUNT
        same_split = self.split == "train"
        drawn = self._draw("train", history + train + (scored if same_split else 0))
        test = drawn[history + train :] if same_split else self._draw("test", scored)
        return Splits(self.name, test, drawn[:history], drawn[history : history + train], [_NOTE])

    def _draw(self, split: Literal["train", "test"], count: int) -> list[Question]:
        if count > MAX_ROWS:
            raise KairosError(f"Cannot generate {count:,} questions: the limit is {MAX_ROWS:,}.")
        return generate(split, count, self.seed, self.families, self.level)
