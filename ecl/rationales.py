"""Peers' reasoning: written to order for simulated peers, and taken from natural peers' own replies."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ecl.peers import Seats
from kairos.agents.prompted import Solo
from kairos.agents.reader import Reader
from kairos.answers.choice import extract_answer
from kairos.errors import raise_if_pending
from kairos.progress import track
from kairos.prompts.rendering import render
from kairos.records.episode import Situation
from kairos.records.questions import LETTERS, Question, Task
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


class Explains(Solo):
    """A natural peer that reasons aloud."""

    def prompt(self, situation: Situation) -> Prompt:
        return self.reader.layout.prompt(situation.task, aside=render("ecl", "explain.jinja"))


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


def write_rationales(
    writer: Reader, questions: Sequence[Question], advice: Mapping[str, Seats], *, dry: bool = False
) -> tuple[dict[str, Seats], Counter[str]]:
    """Return the advice that got a rationale, and the number of drafts that were accepted or had each fault.

    The writer is never told which option is right, and right and wrong drafts pass the same checks.
    """
    reasoned: dict[str, Seats] = {question.id: {} for question in questions}
    drafts: Counter[str] = Counter()
    for attempt in range(ATTEMPTS):
        wanted = [
            (question, place, int(said.answer or 0))
            for question in questions
            for place, said in advice[question.id].items()
            if place not in reasoned[question.id]
        ]
        if not wanted:
            break
        prompts = [
            (digest(question.text, place, attempt), _request(writer, question.task, answer))
            for question, place, answer in wanted
        ]
        size = writer.model.batch_size
        written = (
            step for at in range(0, len(prompts), size) for step in writer.write(prompts[at : at + size], "argue")
        )
        steps = list(track(written, "rationales", len(prompts)))
        raise_if_pending(sum(step.status == "pending" for step in steps))
        for (question, place, answer), step in zip(wanted, steps, strict=True):
            fault = fault_in(str(step.answer), question.task, answer) if step.status == "ok" else step.status
            drafts[fault or "accepted"] += 1
            if dry or not fault:
                reasoned[question.id][place] = replace(advice[question.id][place], text=reasoning_in(str(step.answer)))
    return reasoned, drafts


def _request(writer: Reader, task: Task, answer: int) -> Prompt:
    request = render("ecl", "argue.jinja", letter=LETTERS[answer], option=task.options[answer])
    return writer.layout.prompt(task, aside=request)
