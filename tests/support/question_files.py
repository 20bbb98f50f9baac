"""Write small question files, and read them back."""

import csv
import json

from kairos.questions.loading import load_questions
from kairos.questions.settings import DataSettings


def load(data, **flags):
    return load_questions(DataSettings(data=data, **flags))


def golds(dataset):
    return [question.task.spell(question.answer) for question in dataset.questions]


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_csv(path, rows, encoding="utf-8", **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def numbered(count, name="Question", **more):
    return [
        {"question": f"{name} {number}?", "options": [f"right {number}", "no", "never"], "answer": "A", **more}
        for number in range(count)
    ]
