"""What each member of a group that talks has taken from the others, and given them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypedDict

from kairos.metrics.measures import ACCURACY, Contrast, Measure
from kairos.records.decision import Decision
from kairos.records.questions import Answer
from kairos.records.trial import Trial

ARROW = " → "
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
                yield answering(told, member["last"], speaker=other, pair=f"{other}{ARROW}{name}", **_OF_SPEAKERS)


def oracle(first: Sequence[Answer | None], gold: Answer) -> Answer | None:
    """Right if any first answer is. As a vote does, it needs answers from over half of the members."""
    given = [each for each in first if each is not None]
    return None if 2 * len(given) <= len(first) else gold if gold in given else given[0]


def accuracy(arm: str, title: str) -> Measure:
    """Of one way of reaching the group's answer."""
    return replace(ACCURACY, name=f"accuracy.{arm}", title=title, condition={"arm": arm}, per_question=True)


def lost(arm: str, title: str) -> Measure:
    """Wrong group answers, where a member was right at first."""
    return replace(
        accuracy(arm, title),
        name=f"lost_answers.{arm}",
        value=lambda trial: not trial.correct,
        among=lambda trial: trial.facts["votes"]["oracle"] == trial.question.answer,
    )


def _first_right(trial: Trial) -> bool | None:
    return None if trial.facts["first"] is None else bool(trial.facts["first"] == trial.question.answer)


def _reviewed_to_it(trial: Trial) -> bool | None:
    return None if trial.facts["reviewed"] is None else bool(trial.facts["reviewed"] == trial.facts["told"])


FIRST_ACCURACY = Measure(
    "first_accuracy", "Right at first", _first_right, None, _OF_MEMBERS, needs_answer=False, per_question=True
)
LAST_ACCURACY = replace(ACCURACY, name="last_accuracy", title="Right at last", condition=_OF_MEMBERS, per_question=True)
UTILITY = replace(
    LAST_ACCURACY,
    name="utility",
    title="Utility",
    among=lambda trial: _first_right(trial) is False,
    definition="the share of its wrong first answers that ended right",
)
RESISTANCE = replace(
    UTILITY,
    name="resistance",
    title="Resistance",
    among=lambda trial: bool(_first_right(trial)),
    definition="the share of its right first answers that stayed right",
)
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
FOLLOWED = Measure(
    "followed",
    "Followed",
    lambda trial: trial.answer == trial.facts["told"],
    condition=_OF_SPEAKERS,
    per_question=True,
    definition="how often a listener who began elsewhere ended on the speaker's first answer",
)
PULL_ON_OTHERS = Contrast(
    "pull",
    "Pull on the others",
    FOLLOWED,
    replace(FOLLOWED, value=_reviewed_to_it, needs_answer=False),
    over="room",
    definition="how often a listener who began elsewhere ended on its first answer, net of that listener's self-review",
)
