"""Before a build spends anything: say what it will do, and check that the readout suits the model."""

import sys
from collections.abc import Sequence
from statistics import fmean

from kairos.agents.reader import Ask, Reader
from kairos.errors import IncompleteError, KairosError
from kairos.questions.dataset import Splits
from kairos.records.questions import Question

_LETTER_QUESTIONS = 16


def announce(reader: Reader, splits: Splits) -> None:
    decoding = reader.decoding
    if reader.layout.scored and all(question.kind == "choice" for question in splits.test):
        writing = "no thinking and no token cap, since nothing is written"
    else:
        budget = f" for up to {decoding.thinking_budget:,} tokens" if decoding.thinking_budget else ""
        writing = f"{f'thinking{budget}' if decoding.thinks else 'not thinking'}, cap {decoding.max_tokens:,} tokens"
    print(
        f"{reader.model.name} on {splits.name}, {len(splits.test):,} questions: {decoding.readout} readout, "
        f"{decoding.samples} sample(s) at temperature {decoding.temperature:g}, {writing}.",
        file=sys.stderr,
    )


def require_letter_mass(reader: Reader, questions: Sequence[Question], least: float) -> None:
    """The journal keeps these answers, so asking the same questions alone again costs nothing."""
    tasks = [question.task for question in questions if question.kind == "choice"][:_LETTER_QUESTIONS]
    if reader.layout.readout != "letter" or not tasks or not least:
        return
    steps = reader.ask([Ask("letter mass", task, reader.layout.prompt(task)) for task in tasks])
    if any(step.status == "pending" for step in steps):
        raise IncompleteError("The first requests kept failing. Run the same command again.")
    masses = [step.letter_mass for step in steps if step.letter_mass is not None]
    if masses and fmean(masses) < least:
        raise KairosError(
            f"{reader.model.name} puts only {fmean(masses):.0%} of its probability on the options' letters, over "
            f"{len(masses)} questions, and the letter readout needs {least:.0%}. In a new folder, use --readout "
            "generate, or --readout score on a small local model. --min-letter-mass changes the limit."
        )
