"""Keep a file's shortest questions, so that a CPU can afford a stream of them.

python eval/stress/shorten.py path/to/arc_easy/test.jsonl short.jsonl --count 48
"""

import json
from pathlib import Path

import typer

from kairos.questions.loading import load_questions
from kairos.questions.settings import DataSettings


def main(data: str, out: Path, count: int = 48) -> None:
    questions = load_questions(DataSettings(data=data)).questions
    shortest = sorted(questions, key=lambda question: len(question.text) + sum(map(len, question.options)))[:count]
    rows = (
        {
            "id": each.id,
            "question": each.text,
            "options": each.options,
            "answer": each.answer,
            "answer_format": "index0",
        }
        for each in shortest
    )
    out.write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    typer.run(main)
