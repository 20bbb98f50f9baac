"""Mathematics and BIG-Bench Hard."""

import re

from kairos.questions.files.tables import Row, Table
from kairos.questions.files.values import BadRowError, whole_number
from kairos.questions.sources.base import Hub, Source, choice, free
from kairos.records.questions import LETTERS, Question

_BBH_TASKS = """boolean_expressions causal_judgement date_understanding disambiguation_qa dyck_languages
formal_fallacies geometric_shapes hyperbaton logical_deduction_five_objects logical_deduction_seven_objects
logical_deduction_three_objects movie_recommendation multistep_arithmetic_two navigate object_counting
penguins_in_a_table reasoning_about_colored_objects ruin_names salient_translation_error_detection snarks
sports_understanding temporal_sequences tracking_shuffled_objects_five_objects tracking_shuffled_objects_seven_objects
tracking_shuffled_objects_three_objects web_of_lies word_sorting"""
_BBH_UNLISTED = (("True", "False"), ("Yes", "No"), ("yes", "no"))


def _math500(row: Row) -> Question:
    level = row.optional("level").removeprefix("Level ")
    return free(row.text("problem"), row.text("answer"), "math", row.optional("unique_id"), topic=f"level-{level}")


def _gsm8k(row: Row) -> Question:
    _, mark, gold = row.text("answer").rpartition("####")
    if not mark:
        raise BadRowError("its solution does not end with '#### answer'")
    return free(row.text("question"), gold.strip().replace(",", ""), "math")


def _bbh(row: Row) -> Question:
    text, target = row.text("input"), row.text("target")
    stem, heading, listed = text.rpartition("\nOptions:\n")
    if not heading:
        if options := next((pair for pair in _BBH_UNLISTED if target in pair), None):
            return choice(text, options, options.index(target))
        return free(text, target, "short" if whole_number(target) is None else "math")
    if listed.startswith("- "):
        dashed = [line.removeprefix("- ").strip() for line in listed.split("\n")]
        return choice(stem.strip(), dashed, dashed.index(target) if target in dashed else -1)
    if not re.fullmatch(r"\([A-Z]\)", target):
        raise BadRowError("its target is text, not the letter of an option")
    # Logical deduction asks several things about one arrangement. Other tasks share only an instruction.
    family = {"variant_of": f"bbh/{stem}"} if "arranged in a fixed order" in stem else {}
    return choice(stem.strip(), re.split(r"(?m)^\([A-Z]\)(?: |$)", listed)[1:], LETTERS.index(target[1]), **family)


def _is_bbh(table: Table) -> bool:
    named = any(map(table.mentions, ("bbh", *_BBH_TASKS.split())))
    return named or any(re.search(r"\nOptions:\n(?:\(A\)|-) ", text) for text in table.sample("input"))


SOURCES = (
    Source(
        "math500",
        "reasoning",
        "Hendrycks et al. 2021; Lightman et al. 2023",
        "MIT",
        ("problem solution answer level",),
        _math500,
        (Hub("HuggingFaceH4/MATH-500"),),
    ),
    Source(
        "gsm8k",
        "reasoning",
        "Cobbe et al. 2021",
        "MIT",
        ("question answer",),
        _gsm8k,
        (Hub("openai/gsm8k", "main"),),
        confirm=lambda table: sum("#### " in answer for answer in table.sample("answer")) > len(table.rows) / 2,
    ),
    Source(
        "bbh",
        "reasoning",
        "Suzgun et al. 2022; the BIG-bench authors",
        "MIT",
        ("input target",),
        _bbh,
        tuple(Hub("SaylorTwift/bbh", task, subset=task) for task in _BBH_TASKS.split()),
        confirm=_is_bbh,
        aliases=("big-bench-hard",),
    ),
)
