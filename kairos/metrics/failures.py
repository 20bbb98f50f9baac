"""Count the trials and replies that gave no answer. They are in no accuracy's denominator."""

from collections import Counter
from collections.abc import Iterable
from typing import Final

from kairos.records.decision import Decision
from kairos.records.requests import NO_ROOM
from kairos.records.summary import Failures

LOUD_SHARE = 0.05
"""Above this share of trials or of replies without an answer, a run warns."""
FAULTS: Final = "unreadable", "truncated", "failed"
_CONSEQUENCES = {
    "trials": "Values describe the rest, and intervals widen to cover these.",
    "replies": "Where at least half of a trial's samples could be read, their vote stands as its answer.",
}


def count_failures(decisions: Iterable[Decision]) -> Failures:
    trials: Counter[str] = Counter()
    replies: Counter[str] = Counter()
    no_room = 0
    for decision in decisions:
        trials[decision.status] += 1
        replies.update(status for step in decision.steps for status in step.statuses)
        no_room += sum(reply.error == NO_ROOM for step in decision.steps for reply in step.replies)
    return Failures(
        trials=trials.total(),
        unreadable=trials["unreadable"],
        truncated=trials["truncated"],
        failed=trials["failed"],
        abstained=trials["abstained"],
        replies={
            "total": replies.total(),
            **{fault: replies[fault] for fault in FAULTS},
            **({"no_room": no_room} if no_room else {}),
        },
    )


def faults(failures: Failures) -> dict[str, int]:
    """The reasons that occurred, each with its number of trials."""
    return {fault: failures[fault] for fault in FAULTS if failures[fault]}


def failure_warning(failures: Failures, who: str) -> str | None:
    """Describe the failures if there are enough to bias the figures."""
    replies = {fault: count for fault in FAULTS if (count := failures["replies"][fault])}
    totals = {"trials": failures["trials"], "replies": failures["replies"]["total"]}
    for unit, counts in ("trials", faults(failures)), ("replies", replies):
        if (lost := sum(counts.values())) > LOUD_SHARE * totals[unit]:
            kinds = ", ".join(f"{count} {fault}" for fault, count in counts.items())
            cure = NO_ROOM if "no_room" in failures["replies"] else "Raise --max-tokens in a new run."
            advice = f" {cure}" if "truncated" in counts else ""
            return (
                f"{who}: {lost} of {totals[unit]} {unit} gave no answer ({kinds}), which is over {LOUD_SHARE:.0%}. "
                f"{_CONSEQUENCES[unit]}{advice}"
            )
    return None
