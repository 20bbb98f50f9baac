"""Count the trials and replies that gave no answer. They are in no accuracy's denominator."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from kairos.records.trial import Trial

LOUD_SHARE = 0.05
"""Above this share of trials or of replies without an answer, a run warns."""
FAULTS = "unreadable", "truncated", "failed"


def failure_counts(trial: Trial) -> Counter[str]:
    counts = Counter({"trials": 1, trial.decision.status: 1})
    for step in trial.decision.steps:
        counts["replies"] += len(step.statuses)
        counts.update(f"replies_{status}" for status in step.statuses if status != "ok")
    return counts


def tabulate(counts: Counter[str]) -> dict[str, Any]:
    return {
        "trials": counts["trials"],
        **{status: counts[status] for status in (*FAULTS, "abstained")},
        "replies": {"total": counts["replies"], **{status: counts[f"replies_{status}"] for status in FAULTS}},
    }


def count_failures(trials: Iterable[Trial]) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    for trial in trials:
        counts.update(failure_counts(trial))
    return tabulate(counts)


def failure_warning(failures: dict[str, Any], who: str) -> str | None:
    """Describe the failures if there are enough to bias the figures."""
    replies = failures["replies"]
    for counts, total, unit in (failures, failures["trials"], "trials"), (replies, replies["total"], "replies"):
        lost = sum(counts[status] for status in FAULTS)
        if lost > LOUD_SHARE * total:
            kinds = ", ".join(f"{counts[status]} {status}" for status in FAULTS if counts[status])
            advice = " Raise --max-tokens in a new run." if counts["truncated"] else ""
            return (
                f"{who}: {lost} of {total} {unit} gave no answer ({kinds}), which is over {LOUD_SHARE:.0%}. "
                f"They are left out, so the figures describe only the rest.{advice}"
            )
    return None
