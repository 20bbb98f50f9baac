"""Apply a review sheet's marks to converted questions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from kairos.errors import KairosError
from kairos.questions.convert.assembly import Distractor, fill_by_rule, open_form, restyled, with_options
from kairos.questions.convert.checks import fault, form, is_literal
from kairos.questions.convert.sheet import MARKS, Mark, row_key
from kairos.questions.dataset import listed
from kairos.records.questions import Question
from kairos.seeding import rng_for


@dataclass
class Review:
    questions: list[Question] = field(default_factory=list)
    marks: Counter[str] = field(default_factory=Counter)
    dropped: list[str] = field(default_factory=list)
    """Ids of questions whose every distractor was rejected, with no rule to replace them."""
    faults: list[tuple[int, str]] = field(default_factory=list)


def apply_marks(questions: Sequence[Question], marks: Sequence[Mark], seed: int = 0) -> Review:
    """Apply every mark or none. A question is reviewed once each distractor it now has was accepted or written."""
    review = Review()
    by_key: dict[str, Mark] = {}
    for mark in marks:
        first = by_key.setdefault(mark.key, mark)
        if problem := _malformed(mark, first):
            review.faults.append((mark.row, problem))
    for question in questions:
        marked = _with_marks(question, by_key, seed, review) if "conversion" in question.extra else question
        if len(marked.options) > 1:
            review.questions.append(marked)
        else:
            review.dropped.append(question.id)
    review.faults += [(mark.row, "its key matches no distractor in this file") for mark in by_key.values()]
    if review.faults:
        rows = listed([f"row {row}: {problem}" for row, problem in sorted(review.faults)], 20, "\n  ")
        raise KairosError(f"No mark was applied. Mend the sheet and import it again:\n  {rows}")
    return review


def _malformed(mark: Mark, first: Mark) -> str | None:
    if mark.mark not in MARKS:
        return f"its mark is {mark.mark!r}; write {', '.join(MARKS[:-1])} or {MARKS[-1]}"
    if (mark.mark == "edit") != bool(mark.replacement):
        return "a replacement goes with the mark 'edit', and only with it"
    if (mark.mark, mark.replacement) != (first.mark, first.replacement):
        return f"it contradicts row {first.row}"
    return None


def _with_marks(question: Question, by_key: dict[str, Mark], seed: int, review: Review) -> Question:
    """Apply this question's marks, taking them out of `by_key`."""
    original, conversion = open_form(question), question.extra["conversion"]
    options, rejected = list(question.options), list(conversion["rejected"])
    for text in rejected:
        by_key.pop(row_key(question, text), None)  # The same sheet may be imported twice.
    kept: dict[str, Distractor] = {}
    edits, gaps = [], []
    for stored in conversion["distractors"]:
        text = stored["text"]
        mark = by_key.pop(row_key(question, text), None)
        review.marks[mark.mark if mark else "unmarked"] += 1
        if mark is None or mark.mark not in ("reject", "edit"):
            kept[text] = Distractor(origin=stored["origin"], accepted=stored["accepted"] or mark is not None)
        elif mark.mark == "edit":
            edits.append((options.index(text), mark))
        else:
            gaps.append(options.index(text))
            rejected.append(text)
    for position, mark in edits:
        text = restyled(original, mark.replacement)
        if is_literal(original) and form(text, literal=True) == "text":
            review.faults.append((mark.row, 'its replacement is not a Python value; put a string in "double quotes"'))
        elif problem := fault(original, text, kept):
            review.faults.append((mark.row, f"its replacement {problem}"))
        if text != options[position]:
            rejected.append(options[position])
        options[position], kept[text] = text, Distractor(origin="reviewer", accepted=True)
    rejected = [text for text in rejected if text not in kept]
    rng = rng_for(seed, "replacements", question.id, rejected)
    fresh = fill_by_rule(original, list(kept), len(gaps), rng, banned=rejected) or []
    for position, text in zip(gaps, fresh, strict=False):
        options[position], kept[text] = text, Distractor(origin="rule", accepted=False)
    return with_options(original, [text for text in options if text in kept or text == original.answer], kept, rejected)
