"""Turn `--data` into questions."""

import json
from collections.abc import Collection
from pathlib import Path

from kairos.errors import KairosError
from kairos.questions.dataset import Dataset, Splits, with_unique_ids
from kairos.questions.records import Question
from kairos.questions.sampling import split_dataset
from kairos.questions.settings import DataSettings
from kairos.questions.shuffling import shuffle_options


def load_questions(settings: DataSettings) -> Dataset:
    """Read every question, in file order and unshuffled."""
    if settings.data == "starter":
        from kairos.questions.starter import load_starter

        return Dataset("starter", load_starter(), ["The starter questions are model-written, not the paper's set."])
    path = Path(settings.data)
    if not path.is_file():
        raise KairosError(f"There is no file {path}.")
    questions = []
    for number, row in enumerate(map(json.loads, path.read_text().splitlines())):
        if "answerKey" in row:
            options, answer = row["choices"]["text"], row["choices"]["label"].index(row["answerKey"])
        else:
            options, answer = row.get("options") or row["choices"], row["answer"]
        name, category = str(row.get("id", number)), row.get("category", "general")
        questions.append(Question(name, row["question"], tuple(options), answer, category=category))
    return Dataset(path.name, with_unique_ids(questions))


def split_questions(
    settings: DataSettings, *, history: int = 0, train: int = 0, kinds: Collection[str] = ("choice",)
) -> Splits:
    """Choose test, history and training questions that never overlap, and shuffle their options."""
    if settings.data == "generated":
        from kairos.questions.generators import generate

        seed = settings.seed
        test = [shuffle_options(question, seed) for question in generate("test", settings.limit or 3000, seed)]
        rest = [shuffle_options(question, seed) for question in generate("train", history + train, seed)]
        return Splits("generated", test, rest[:history], rest[history:], [])
    return split_dataset(
        load_questions(settings), seed=settings.seed, limit=settings.limit, history=history, train=train, kinds=kinds
    )
