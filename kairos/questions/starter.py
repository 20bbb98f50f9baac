"""The model-written questions that ship with the package. They are not the KAIROS paper's set."""

import json

from kairos.errors import KairosError
from kairos.records.questions import Question
from kairos.resources import bundled

CATEGORIES = ("reasoning", "knowledge", "social", "creativity")


def load_starter() -> list[Question]:
    """Return every starter question, category by category in file order."""
    return [question for category in CATEGORIES for question in _read(category)]


def _read(category: str) -> list[Question]:
    path = bundled("data", "starter", f"{category}.jsonl")
    try:
        rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        return [
            Question(
                id=row["id"],
                text=row["question"],
                options=tuple(row["options"]),
                answer=row["answer"],
                category=row["category"],
                source="starter",
            )
            for row in rows
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise KairosError(
            f"The starter file {path} is missing or damaged ({error}). Reinstall kairos-suite to restore it."
        ) from error
