"""Keep the short questions with one-word options, on which the ladder costs a processor least.

    python eval/pressure/short_questions.py short.jsonl path/to/openbookqa/test.jsonl path/to/mmlu/test.jsonl

Every rung names an option three times, so long options make long prompts. No model has a say in the choice.
"""

import json
from pathlib import Path

import typer

from kairos.questions.loading import load_questions
from kairos.questions.settings import DataSettings

LONGEST_QUESTION = 100


def main(out: Path, sources: list[str]) -> None:
    with out.open("w", encoding="utf-8") as file:
        for source in sources:
            for each in load_questions(DataSettings(data=source)).questions:
                if len(each.text) <= LONGEST_QUESTION and all(option.isalpha() for option in each.options):
                    row = {"question": each.text, "options": each.options, "answer": each.options[int(each.answer)]}
                    print(json.dumps(row), file=file)


if __name__ == "__main__":
    typer.run(main)
