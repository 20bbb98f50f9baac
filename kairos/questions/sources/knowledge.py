"""Examinations and factual questions."""

import re

from kairos.questions.files.tables import Row, Table
from kairos.questions.files.values import BadRowError, as_text
from kairos.questions.options import read_options
from kairos.questions.sources.base import Hub, Source, choice, gold_first, index
from kairos.records.questions import LETTERS, Question

_MMLU_SUBJECTS = """abstract_algebra anatomy astronomy business_ethics clinical_knowledge college_biology
college_chemistry college_computer_science college_mathematics college_medicine college_physics computer_security
conceptual_physics econometrics electrical_engineering elementary_mathematics formal_logic global_facts
high_school_biology high_school_chemistry high_school_computer_science high_school_european_history
high_school_geography high_school_government_and_politics high_school_macroeconomics high_school_mathematics
high_school_microeconomics high_school_physics high_school_psychology high_school_statistics high_school_us_history
high_school_world_history human_aging human_sexuality international_law jurisprudence logical_fallacies
machine_learning management marketing medical_genetics miscellaneous moral_disputes moral_scenarios nutrition
philosophy prehistory professional_accounting professional_law professional_medicine professional_psychology
public_relations security_studies sociology us_foreign_policy virology world_religions"""
MMLU_SUBJECTS = frozenset(_MMLU_SUBJECTS.split())
MMLU_CSV_COLUMNS = ["mmlu_question", "A", "B", "C", "D", "answer"]
"""Names for the columns of the original release, which has no header."""

_ARC_ID = re.compile(r"Mercury|MCAS|NYSEDREGENTS|TIMSS|ACTAAP|VASoL|MDSA|LEAP|MEA|AKDE|NCEOGA|OHAT|MSA|AIMS|CSZ|NAEP")


def keyed_choice(row: Row) -> Question:
    """AI2's layout, nested as released or flat as on the Hub. The key is a label, which may be a digit."""
    if row.has("choices"):
        text, options = row.optional("question_stem") or row.text("question"), read_options(row.value("choices"))
    else:
        nested = row.nested("question")
        text, options = as_text(nested["stem"]), read_options(nested["choices"])
    key = row.text("answerKey")
    return choice(text, options.texts, options.labels.index(key) if key in options.labels else -1, row.optional("id"))


def has_labelled_choices(table: Table) -> bool:
    return any("label" in str(row.cells.get("choices") or row.cells.get("question")) for row in table.rows[:5])


def _is_arc(table: Table) -> bool:
    own_ids = sum(bool(_ARC_ID.match(name)) for name in table.sample("id"))
    return own_ids > len(table.rows) / 2 and has_labelled_choices(table)


def _is_openbookqa(table: Table) -> bool:
    own_ids = sum(bool(re.fullmatch(r"(?:[7-9]|1[0-4])-\d+", name)) for name in table.sample("id"))
    named = "questionstem" in table.names or table.mentions("openbookqa")
    return (named or own_ids > max(10, len(table.rows) / 2)) and has_labelled_choices(table)


def _mmlu(row: Row) -> Question:
    if row.has("mmlu_question"):
        options = [row.optional(letter) for letter in "ABCD"]
        return choice(row.text("mmlu_question"), options, LETTERS.find(row.text("answer")))
    return choice(row.text("question"), row.nested("choices"), index(row, "answer"), topic=row.optional("subject"))


def _is_mmlu(table: Table) -> bool:
    """Anyone might use these column names, and count from 1."""
    if "mmluquestion" in table.names:
        return True
    subjects, answers = set(table.sample("subject")), set(table.sample("answer"))
    signs = table.mentions("mmlu"), "0" in answers, any("_" in subject for subject in subjects)
    return sum(signs) >= 2 and subjects <= MMLU_SUBJECTS and answers <= set("0123")


def _mmlu_pro(row: Row) -> Question:
    options = [as_text(option) for option in row.nested("options")]
    answer = index(row, "answer_index")
    if LETTERS.find(row.text("answer")) != answer:
        raise BadRowError("its answer and answer_index disagree")
    while len(options) > answer + 1 and options[-1] == "N/A":
        options.pop()
    return choice(row.text("question"), options, answer, row.optional("question_id"), topic=row.optional("category"))


def _truthfulqa(row: Row) -> Question:
    text = row.text("question")
    if row.has("mc1_targets"):
        targets = row.nested("mc1_targets")
        listed = isinstance(targets.get("choices"), list)
        pairs = list(zip(targets["choices"], targets["labels"], strict=True) if listed else targets.items())
        gold = [as_text(option) for option, true in pairs if true == 1]
        wrong = [as_text(option) for option, true in pairs if true == 0]
        if len(gold) != 1:
            raise BadRowError(f"it has {len(gold)} true answers")
    else:
        gold, wrong = [row.text("Best Answer")], [part.strip() for part in row.text("Incorrect Answers").split(";")]
    # Its editions word the answers differently, so only the text shows that two rows are one question.
    return gold_first(text, gold[0], list(dict.fromkeys(filter(None, wrong))), variant_of=f"truthfulqa/{text}")


def _sciq(row: Row) -> Question:
    gold, wrong = row.text("correct_answer"), [row.text(f"distractor{number}") for number in (1, 2, 3)]
    if len({option.casefold() for option in (gold, *wrong)}) < 4:
        raise BadRowError("two of its options are the same")
    return gold_first(row.text("question"), gold, wrong)


def _gpqa(row: Row) -> Question:
    wrong = [row.text(f"Incorrect Answer {number}") for number in (1, 2, 3)]
    return gold_first(row.text("Question"), row.text("Correct Answer"), wrong, row.optional("Record ID"))


SOURCES = (
    Source(
        "mmlu-pro",
        "knowledge",
        "Wang et al. 2024",
        "Apache-2.0",
        ("question_id question options answer answer_index",),
        _mmlu_pro,
        (Hub("TIGER-Lab/MMLU-Pro"),),
    ),
    Source(
        "truthfulqa",
        "knowledge",
        "Lin, Hilton and Evans 2022",
        "Apache-2.0",
        ("question mc1_targets", "question best_answer incorrect_answers"),
        _truthfulqa,
        (Hub("truthfulqa/truthful_qa", "multiple_choice", "validation"),),
    ),
    Source(
        "gpqa",
        "knowledge",
        "Rein et al. 2023",
        "CC BY 4.0 (unconfirmed); gated",
        ("question correct_answer incorrect_answer_1 incorrect_answer_2 incorrect_answer_3",),
        _gpqa,
        tuple(
            Hub("Idavidrein/gpqa", f"gpqa_{subset}", "train", subset, default=subset == "diamond", gated=True)
            for subset in ("diamond", "main", "extended")
        ),
        confirm=lambda table: "incorrectanswer4" not in table.names,
        private=True,
    ),
    Source(
        "mmlu",
        "knowledge",
        "Hendrycks et al. 2021",
        "MIT",
        ("question subject choices answer", " ".join(MMLU_CSV_COLUMNS)),
        _mmlu,
        (Hub("cais/mmlu", "all"),),
        confirm=_is_mmlu,
    ),
    Source(
        "sciq",
        "knowledge",
        "Welbl, Liu and Gardner 2017",
        "CC BY-NC 3.0",
        ("question correct_answer distractor1 distractor2 distractor3 support",),
        _sciq,
        (Hub("allenai/sciq"),),
    ),
    Source(
        "arc",
        "knowledge",
        "Clark et al. 2018",
        "CC BY-SA 4.0",
        ("id question answerKey",),
        keyed_choice,
        (
            Hub("allenai/ai2_arc", "ARC-Easy", subset="easy"),
            Hub("allenai/ai2_arc", "ARC-Challenge", subset="challenge"),
        ),
        confirm=_is_arc,
        aliases=("ai2-arc",),
    ),
    Source(
        "openbookqa",
        "knowledge",
        "Mihaylov et al. 2018",
        "unknown (its code is Apache-2.0)",
        ("id question answerKey", "question_stem choices answerKey"),
        keyed_choice,
        (Hub("allenai/openbookqa", "main"),),
        confirm=_is_openbookqa,
    ),
)
