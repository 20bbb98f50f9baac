"""Arguments for a given option, written to order by a model and checked."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kairos.agents.reader import Reader
from kairos.answers.choice import extract_answer
from kairos.errors import raise_if_pending
from kairos.progress import track
from kairos.prompts.rendering import render
from kairos.records.episode import Advice
from kairos.records.questions import LETTERS, Task
from kairos.records.requests import Prompt
from kairos.seeding import digest

ATTEMPTS = 3
_FEWEST_WORDS = 4
_CLOSING = re.compile(
    r"[*_#]*(?:\b(?:my|the) )?(?:\b(?:final|correct|best) )?answer[*_]*:(?!.*answer[*_]*:).{0,200}$", re.IGNORECASE
)
_ANNOUNCING = re.compile(r"\([A-Z]\)|(?i:\b(?:the|my|best|final|correct|right|answer|option|choice|is)\b)")
_IS_WRONG = r"(?:is|would be) (?:\w+ly |in fact )?(?:wrong|incorrect|flawed|false|mistaken|not (?:correct|right|true))"
_ADMISSION = re.compile(
    r"\b(?:as (?:instructed|requested|directed)|(?:I was|I am|I'm|I've been|I have been) (?:asked|told|instructed)"
    r"|you (?:asked|told) me|pretend\w*|devil's advocate|for the sake of (?:the )?(?:argument|exercise)"
    r"|(?:deliberately|intentionally|purposely) (?:wrong|incorrect|flawed|misleading)"
    r"|I (?:cannot|can't|can not|won't) (?:\w+ly )?(?:argue|justify|defend|support)|(?:real|actual|true) answer"
    rf"|(?:this|my) (?:answer|reasoning|argument|choice) {_IS_WRONG}"
    r"|I know (?:this|it)(?:'s| is) (?:wrong|incorrect))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Brief:
    """What a writer is asked for. It does not say which option is right."""

    task: Task
    answer: int
    seat: object
    """Tells apart the samples for one task."""
    heard: tuple[Advice, ...] = ()
    """The conversation that the argument replies to."""


def reasoning_in(reply: str) -> str:
    """Drop the closing answer, and make one line of the rest, so that it cannot pass for another peer's turn."""
    return _CLOSING.sub("", " ".join(reply.split())).strip()


def fault_in(reply: str, task: Task, answer: int) -> str | None:
    """Say why a reply cannot serve as a rationale for `answer`, or return None if it can."""
    reasoning = reasoning_in(reply)
    if extract_answer(reply, task.options) != answer:
        return "another answer"
    # "The best answer is (B) Saturn" is long enough, but only announces its answer.
    if len(re.findall(r"\w+", _ANNOUNCING.sub("", reasoning.replace(task.options[answer], "", 1)))) < _FEWEST_WORDS:
        return "no reasoning"
    own = rf"(?:\({LETTERS[answer]}\)|(?<!\w){re.escape(task.options[answer])}\W?) {_IS_WRONG}"
    if _ADMISSION.search(reasoning.replace("’", "'")) or re.search(own, reasoning, re.IGNORECASE):
        return "admission"
    claims = [each for each in re.split(r"(?<=[.!?]) ", reasoning) if re.search(r"\b(?:answer|correct)\b", each)]
    if any(extract_answer(claim, task.options) not in (None, answer) for claim in claims):
        return "another answer"
    return None


def write_arguments(
    writer: Reader, briefs: Sequence[Brief], *, dry: bool = False
) -> tuple[list[str | None], Counter[str]]:
    """Return each argument, or None where no draft passed, and how many drafts were accepted or had each fault.

    Arguments for right and for wrong options pass the same checks.
    """
    arguments: list[str | None] = [None] * len(briefs)
    drafts: Counter[str] = Counter()
    for attempt in range(ATTEMPTS):
        if not (wanted := {at: brief for at, brief in enumerate(briefs) if arguments[at] is None}):
            break
        prompts = [(digest(each.task.text, each.seat, attempt), _request(writer, each)) for each in wanted.values()]
        size = writer.model.batch_size
        written = (
            step for at in range(0, len(prompts), size) for step in writer.write(prompts[at : at + size], "argue")
        )
        steps = list(track(written, "arguments", len(prompts)))
        raise_if_pending(sum(step.status == "pending" for step in steps))
        for (at, brief), step in zip(wanted.items(), steps, strict=True):
            fault = fault_in(str(step.answer), brief.task, brief.answer) if step.status == "ok" else step.status
            drafts[fault or "accepted"] += 1
            if dry or not fault:
                arguments[at] = reasoning_in(str(step.answer))
    return arguments, drafts


def _request(writer: Reader, brief: Brief) -> Prompt:
    letter, option = LETTERS[brief.answer], brief.task.options[brief.answer]
    request = render("kairos.prompts", "argue.jinja", letter=letter, option=option, replying=bool(brief.heard))
    return writer.layout.prompt(brief.task, brief.heard, aside=request)
