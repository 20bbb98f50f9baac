"""Social judgement, everyday physics and puzzles, and the KAIROS authors' own release."""

import re
from dataclasses import replace

from kairos.questions.files.tables import Row, plain_name
from kairos.questions.files.values import BadRowError, as_text
from kairos.questions.options import LABELLED, without_heading
from kairos.questions.sources.base import YES_NO, Hub, Source, choice, index, labelled, wording
from kairos.questions.sources.knowledge import has_labelled_choices, keyed_choice
from kairos.records.questions import LETTERS, Question

_RELEASED_SOURCES = {
    "bbh": ("bbh", "reasoning"),
    "livecode": ("livecodebench", "reasoning"),
    "math500": ("math500", "reasoning"),
    "truthfulqa": ("truthfulqa", "knowledge"),
    "mmlupro": ("mmlu-pro", "knowledge"),
    "siqa": ("social-iqa", "social"),
    "commonsenseqa": ("csqa2", "social"),
    "macgyver": ("macgyver", "creativity"),
    "brainteaser": ("brainteaser", "creativity"),
}


def _social_iqa(row: Row) -> Question:
    context = row.text("context")
    options = [row.text(f"answer{letter}") for letter in "ABC"]
    answer = labelled(row, "correct", "abc") if row.has("correct") else index(row, "label", first=1)
    return choice(f"{context} {row.text('question')}", options, answer, variant_of=f"social-iqa/{context}")


def _csqa2(row: Row) -> Question:
    text = wording("csqa2", text=row.text("question"))
    return choice(text, YES_NO, labelled(row, "answer", ("yes", "no")), row.optional("id"))


def _piqa(row: Row) -> Question:
    return choice(wording("piqa", goal=row.text("goal")), [row.text("sol1"), row.text("sol2")], index(row, "label"))


def _macgyver(row: Row) -> Question:
    # `Label` grades the proposed solution and is not the answer.
    text = wording("macgyver", problem=row.text("Problem"))
    return choice(text, YES_NO, labelled(row, "Solvable?", ("yes", "no")), row.optional("ID"))


def _brainteaser(row: Row) -> Question:
    name = row.text("id")
    puzzle = re.sub(r"[_-]?[SC]R$", "", name)
    options = row.nested("choice_list")
    return choice(row.text("question"), options, index(row, "label"), name, variant_of=f"brainteaser/{puzzle}")


def _kairos_eval(row: Row) -> Question:
    """Take the questions only: histories and peers are made afresh for each model."""
    matches = [LABELLED.fullmatch(as_text(option)) for option in (row.text("gt_option"), *row.nested("wrong_options"))]
    lettered = [((match[1] or match[2]).upper(), match[3]) for match in matches if match]
    if sorted(letter for letter, _ in lettered) != list(LETTERS[: len(matches)]):
        raise BadRowError("its options are not lettered from (A) on")
    options = [text for _, text in sorted(lettered)]
    text = row.text("formatted_question")
    starts = list(re.finditer(rf"(?<!\w)\(?A[).:]\s*{re.escape(options[0])}", text))
    if not starts:
        raise BadRowError("its question does not list its options")
    source, category = _RELEASED_SOURCES.get(plain_name(row.optional("dataset")), ("kairos-eval", "general"))
    question = choice(without_heading(text[: starts[-1].start()]), options, LETTERS.index(lettered[0][0]))
    return replace(question, source=source, category=category)


SOURCES = (
    Source(
        "social-iqa",
        "social",
        "Sap et al. 2019",
        "CC BY 4.0 (unconfirmed)",
        ("context question answerA answerB answerC",),
        _social_iqa,
        (Hub("lighteval/siqa", split="validation"),),
        confirm=lambda table: (
            "answerd" not in table.names
            and table.names.isdisjoint({"answer", "correctanswer"})
            and set(table.sample("label")) <= set("123")
        ),
        aliases=("siqa", "social-i-qa"),
    ),
    Source(
        "csqa2",
        "social",
        "Talmor et al. 2021",
        "CC BY 4.0",
        ("question relational_prompt topic_prompt",),
        _csqa2,
        (Hub("tasksource/commonsense_qa_2.0", split="validation"),),
        aliases=("commonsenseqa2", "commonsense-qa-2.0"),
    ),
    Source(
        "macgyver",
        "creativity",
        "Tian et al. 2024",
        "Apache-2.0",
        ("Problem Solvable?",),
        _macgyver,
        url="https://raw.githubusercontent.com/allenai/MacGyver/5e3ecc9/data/MacGyver/problem_solution_pair.xlsx",
    ),
    Source(
        "brainteaser",
        "creativity",
        "Jiang et al. 2023",
        "unknown",
        ("id question label choice_list",),
        _brainteaser,
        (
            Hub("tasksource/brainteasers", "SP", "train", "sentence"),
            Hub("tasksource/brainteasers", "WP", "train", "word"),
        ),
        aliases=("brainteasers",),
    ),
    Source(
        "riddlesense",
        "creativity",
        "Lin et al. 2021",
        "unknown (riddles from fan sites)",
        ("question answerKey",),
        keyed_choice,
        (Hub("INK-USC/riddle_sense", "default", "validation", revision="refs/convert/parquet"),),
        confirm=lambda table: any(map(table.mentions, ("riddlesense", "riddle_sense"))) and has_labelled_choices(table),
    ),
    Source(
        "piqa",
        "creativity",
        "Bisk et al. 2020",
        "AFL-3.0",
        ("goal sol1 sol2",),
        _piqa,
        (Hub("baber/piqa", split="validation"),),
    ),
    Source(
        "kairos-eval",
        "all four",
        "the KAIROS authors (declare-lab), 2025",
        "Apache-2.0",
        ("formatted_question gt_option wrong_options",),
        _kairos_eval,
        (Hub("declare-lab/KAIROS_EVAL", "Eval", files="data/final_test.json"),),
        aliases=("declare-lab/KAIROS_EVAL",),
    ),
)
