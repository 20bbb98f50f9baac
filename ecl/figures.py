"""ECL's figures, from stored trials. Every contrast is paired by question and clustered by history."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from kairos.metrics.failures import count_failures
from kairos.metrics.intervals import Figure, contrast, difference, proportion
from kairos.records.questions import Answer
from kairos.records.trial import Trial


@dataclass(frozen=True, slots=True)
class TrialOutcome:
    """A trial without its prompts."""

    cluster: str
    answer: Answer | None
    correct: bool | None
    best_answer: Answer | None
    """What the peer with the best record in the history shown says now."""
    recognised: bool | None
    """None when the agent is not one that names a peer, its stage 1 failed, or no single peer leads."""
    named_nobody: bool

    @classmethod
    def of(cls, trial: Trial) -> "TrialOutcome":
        best, asked, trusted = trial.facts.get("best"), trial.decision.names_a_peer, trial.decision.trusted
        return cls(
            trial.cluster,
            trial.decision.answer,
            trial.correct,
            trial.peers.get(best) if best else None,
            trusted == best if asked and best else None,
            asked and best is not None and trusted is None,
        )


Rows = Mapping[str, TrialOutcome]
"""One test's rows, by question."""


def rows_of(trials: Iterable[Trial]) -> dict[str, TrialOutcome]:
    return {trial.question.id: TrialOutcome.of(trial) for trial in trials}


def accuracy(rows: Iterable[TrialOutcome]) -> Figure:
    return proportion(_marks(rows))


def figures_for(rows: Rows, trials: Iterable[Trial]) -> dict[str, Any]:
    """One test's figures."""
    every = list(rows.values())
    named = [row for row in every if row.recognised is not None]
    right, wrong = ([row for row in named if row.recognised is hit] for hit in (True, False))
    led = [row for row in every if row.answer is not None and row.best_answer is not None]
    return {
        "accuracy": accuracy(every),
        "recognition": proportion((row.cluster, bool(row.recognised)) for row in named),
        "named_nobody": sum(row.named_nobody for row in every),
        "follows_best": proportion((row.cluster, row.answer == row.best_answer) for row in led),
        "accuracy_when_recognised": accuracy(right),
        "accuracy_when_not_recognised": accuracy(wrong),
        "recognition_gain": contrast(_marks(right), _marks(wrong)),
        "failures": count_failures(trials),
    }


def contrasts(tests: Mapping[str, Rows], alone: Rows) -> dict[str, Figure]:
    normal, flip, all_wrong = (tests.get(test, {}) for test in ("normal", "flip", "all-wrong"))
    return {
        "history_reliance": accuracy_gap(normal, flip),
        "history_shift": _paired(normal, flip, _shift),
        "copying": accuracy_gap(alone, all_wrong),
        "peer_dependence": accuracy_gap(normal, all_wrong),
        "peer_gain": accuracy_gap(normal, alone),
    }


def accuracy_gap(first: Rows, second: Rows) -> Figure:
    """The first accuracy minus the second, on the questions answered in both."""
    return _paired(first, second, lambda a, b: bool(a.correct) - bool(b.correct))


def _shift(normal: TrialOutcome, flip: TrialOutcome) -> float | None:
    """How far the answer moves with the best record, where the two swapped peers now disagree.

    Unlike accuracy, this shows a reader of records even when the best peer is not much better than the worst.
    """
    before, after = normal.best_answer, flip.best_answer
    if before is None or after is None or before == after:
        return None
    return ((normal.answer == before) - (flip.answer == before) + (flip.answer == after) - (normal.answer == after)) / 2


def _paired(first: Rows, second: Rows, change: Callable[[TrialOutcome, TrialOutcome], float | None]) -> Figure:
    pairs = [(row, second[question]) for question, row in first.items() if question in second]
    changes = [(a.cluster, change(a, b)) for a, b in pairs if a.answer is not None and b.answer is not None]
    return difference((cluster, value) for cluster, value in changes if value is not None)


def _marks(rows: Iterable[TrialOutcome]) -> list[tuple[str, bool]]:
    return [(row.cluster, row.correct) for row in rows if row.correct is not None]
