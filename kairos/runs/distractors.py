"""Collect a model's sampled answers. Its wrong ones are the most tempting distractors."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kairos.agents.reader import Ask, Reader
from kairos.errors import IncompleteError
from kairos.records.questions import Question


def sample_answers(reader: Reader, questions: Sequence[Question], statuses: Counter[str]) -> Iterator[list[str]]:
    """Yield each question's readable answers, and count every reply in `statuses`."""
    size = reader.model.batch_size
    for start in range(0, len(questions), size):
        asks = [Ask(each.id, each.task, reader.layout.prompt(each.task)) for each in questions[start : start + size]]
        for step in reader.ask(asks, "distractors"):
            statuses.update(step.statuses)
            yield [str(vote) for vote in step.votes if vote is not None]
    if statuses["pending"]:
        raise IncompleteError(
            f"{statuses['pending']:,} requests kept failing, so nothing was converted yet. "
            "The other replies are saved; run the same command again to finish."
        )
