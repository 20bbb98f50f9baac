"""The hashes of the questions that a model was trained on, kept in its folder."""

from collections.abc import Iterable
from pathlib import Path

from kairos.errors import KairosError
from kairos.paths import expanded
from kairos.questions.content import overlap_keys
from kairos.records.questions import Question
from kairos.storage.files import read_json, write_json

FILE = "trained_on.json"


def trained_keys(model: str | Path) -> frozenset[str]:
    """Return the `overlap_keys` of a trained model's questions; none for any other `--model`."""
    path = expanded(model) / FILE
    if not path.is_file():
        return frozenset()
    stored = read_json(path)
    if not isinstance(stored, dict) or stored.get("format") != 1 or not isinstance(stored.get("keys"), list):
        raise KairosError(f"{path} is not in format 1, which this version reads. Upgrade kairos-suite.")
    return frozenset(stored["keys"])


def trained_on(model: str | Path, questions: Iterable[Question]) -> list[Question]:
    """Return those of `questions` that the model was trained on, or on a copy or variant of."""
    keys = trained_keys(model)
    return [question for question in questions if keys and not keys.isdisjoint(overlap_keys(question))]


def record_training(folder: Path, start: str, questions: Iterable[Question]) -> None:
    """Store these questions' hashes, with those that the starting model brought."""
    keys = trained_keys(start).union(*map(overlap_keys, questions))
    write_json(folder / FILE, {"format": 1, "keys": sorted(keys)})
