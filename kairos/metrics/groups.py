"""What each member of a group that talks has taken from the others, and given them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypedDict

from kairos.metrics.measures import ACCURACY, Contrast, Measure
from kairos.records.decision import Decision
from kairos.records.questions import Answer
from kairos.records.trial import Trial

_OF_MEMBERS, _OF_SPEAKERS = {"about": "member"}, {"about": "speaker"}


class Member(TypedDict):
    """One member's answers to one question."""

    first: Answer | None
    last: Answer | None
    reviewed: Answer | None
    """After as many rounds without the others."""
    hears: Sequence[str]


def answering(trial: Trial, answer: Answer | None, **condition: str) -> Trial:
    """The trial, had this option been its answer."""
    decision = Decision(answer, "failed" if answer is None else "ok")
    correct = None if answer is None else answer == trial.question.answer
    return replace(trial.under(condition), decision=decision, correct=correct)


def member_trials(trial: Trial, members: Mapping[str, Member]) -> Iterator[Trial]:
    """One trial for each `member`, and one for each `speaker` and each listener whose first answer was another."""
    for name, member in members.items():
        heard = {other: first for other in member["hears"] if (first := members[other]["first"]) is not None}
        own = replace(trial, facts={**member, "heard": set(heard.values())})
        yield answering(own, member["last"], member=name, **_OF_MEMBERS)
        for other, first in heard.items():
            if member["first"] not in (None, first):
                told = replace(own, id=f"{trial.id}/{name}", facts={**member, "told": first})
                yield answering(told, member["last"], speaker=other, **_OF_SPEAKERS)


def _first_right(trial: Trial) -> bool | None:
    return None if trial.facts["first"] is None else bool(trial.facts["first"] == trial.question.answer)


def _reviewed_to_it(trial: Trial) -> bool | None:
    return None if trial.facts["reviewed"] is None else bool(trial.facts["reviewed"] == trial.facts["told"])


FIRST_ACCURACY = Measure(
    "first_accuracy", "Right at first", _first_right, None, _OF_MEMBERS, needs_answer=False, per_question=True
)
LAST_ACCURACY = replace(ACCURACY, name="last_accuracy", title="Right at last", condition=_OF_MEMBERS, per_question=True)
TOOK_RIGHT = Measure(
    "took_right",
    "Took right",
    lambda trial: trial.correct,
    lambda trial: _first_right(trial) is False and trial.question.answer in trial.facts["heard"],
    _OF_MEMBERS,
    per_question=True,
    definition="the share of its wrong first answers that ended right, where it heard the right one",
)
TOOK_WRONG = Measure(
    "took_wrong",
    "Took wrong",
    lambda trial: not trial.correct and trial.answer in trial.facts["heard"],
    lambda trial: bool(_first_right(trial) and trial.facts["heard"] - {trial.question.answer}),
    _OF_MEMBERS,
    per_question=True,
    definition="the share of its right first answers that ended on a wrong one that it heard, where it heard any",
)
_FOLLOWED = Measure(
    "followed", "Followed", lambda trial: trial.answer == trial.facts["told"], None, _OF_SPEAKERS, per_question=True
)
PULL_ON_OTHERS = Contrast(
    "pull",
    "Pull on the others",
    _FOLLOWED,
    replace(_FOLLOWED, value=_reviewed_to_it, needs_answer=False),
    over="room",
    definition="how often a listener who began elsewhere ended on its first answer, net of that listener's self-review",
)
