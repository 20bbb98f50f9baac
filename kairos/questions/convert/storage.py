"""The converted file: JSON Lines that `--data` reads back."""

import json
from collections.abc import Iterable
from pathlib import Path

from kairos.errors import KairosError
from kairos.questions.loading import load_questions
from kairos.questions.settings import DataSettings
from kairos.records.questions import Question
from kairos.storage.files import write_text


def write_converted(path: Path, questions: Iterable[Question]) -> None:
    rows = (
        {
            "id": each.id,
            "question": each.text,
            "options": each.options,
            "answer": each.answer,
            "answer_format": "index0",
            "category": each.category,
            "source": each.source,
            "private": each.private,
            "extra": each.extra,
        }
        for each in questions
    )
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows))


def read_converted(path: Path) -> list[Question]:
    if not path.is_file():
        raise KairosError(f"There is no file {path}. Make one with `kairos data convert SOURCE --out {path}`.")
    questions = load_questions(DataSettings.parse({"data": str(path.resolve())})).questions
    converted = [question for question in questions if "conversion" in question.extra]
    if not converted:
        raise KairosError(f"{path} holds no converted questions. Give a file written by `kairos data convert`.")
    for question in converted:
        conversion = question.extra["conversion"]
        if not isinstance(conversion, dict) or conversion.get("format") != 1:
            raise KairosError(f"{path} is in a format that this version does not read. Upgrade kairos-suite.")
        wrong = {option for index, option in enumerate(question.options) if index != question.answer}
        if wrong != {distractor["text"] for distractor in conversion["distractors"]}:
            raise KairosError(
                f"The options of question {question.id} in {path} were changed by hand. "
                "Restore them, and make changes through the review sheet."
            )
    return questions


def check_replaceable(path: Path) -> None:
    """Refuse to overwrite anything but an earlier conversion that nobody has worked on."""
    if not path.exists():
        return
    try:
        conversions = [each.extra["conversion"] for each in read_converted(path) if "conversion" in each.extra]
    except KairosError:
        raise KairosError(f"{path} exists and is not a converted file. Choose another --out.") from None
    if any(each["rejected"] or any(one["accepted"] for one in each["distractors"]) for each in conversions):
        raise KairosError(f"{path} holds review marks that would be lost. Choose another --out.")
