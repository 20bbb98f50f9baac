"""The papers' own figures, from data/published. They are shown apart, and never ranked among measured rows."""

from typing import Literal, Self

import yaml
from pydantic import model_validator

from kairos.resources import bundled
from kairos.settings import Settings


class Published(Settings):
    format: Literal[1]
    protocol: str
    title: str
    source: str
    second_hand: bool = False
    """Taken from others' transcriptions, not from the paper itself."""
    note: str
    rows_differ_in: str = "Method"
    columns: list[str]
    signed: tuple[str, ...] = ()
    rows: list[tuple[str, str, list[float | None]]]
    """A model, a method or setting, and a percentage for each column."""

    @property
    def mark(self) -> str:
        return "published (second-hand), not rerun" if self.second_hand else "published, not rerun"

    @model_validator(mode="after")
    def _rows_fill_the_columns(self) -> Self:
        for model, method, values in self.rows:
            if len(values) != len(self.columns):
                raise ValueError(f"{model}, {method} has {len(values)} figures for {len(self.columns)} columns")
        return self


def load_published() -> list[Published]:
    paths = sorted(bundled("data", "published").glob("*.yaml"))
    return [Published.parse(table) for path in paths for table in yaml.safe_load_all(path.read_bytes())]
