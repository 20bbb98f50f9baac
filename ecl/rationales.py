"""Peers' reasoning: written to order for simulated peers, and taken from natural peers' own replies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ecl.peers import Seats
from kairos.agents.prompted import Solo
from kairos.agents.reader import Reader
from kairos.peers.arguments import Brief, write_arguments
from kairos.prompts.rendering import render
from kairos.records.episode import Situation
from kairos.records.questions import Question
from kairos.records.requests import Prompt


class Explains(Solo):
    """A natural peer that reasons aloud."""

    def prompt(self, situation: Situation) -> Prompt:
        return self.reader.layout.prompt(situation.task, aside=render("ecl", "explain.jinja"))


def write_rationales(
    writer: Reader, questions: Sequence[Question], advice: Mapping[str, Seats], *, dry: bool = False
) -> tuple[dict[str, Seats], Counter[str]]:
    """Return the advice that got a rationale, and the number of drafts that were accepted or had each fault."""
    seats = [(question, place, said) for question in questions for place, said in advice[question.id].items()]
    briefs = [Brief(question.task, int(said.answer or 0), place) for question, place, said in seats]
    written, drafts = write_arguments(writer, briefs, dry=dry)
    reasoned: dict[str, Seats] = {question.id: {} for question in questions}
    for (question, place, said), text in zip(seats, written, strict=True):
        if text is not None:
            reasoned[question.id][place] = replace(said, text=text)
    return reasoned, drafts
