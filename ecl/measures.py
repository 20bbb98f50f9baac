"""ECL's figures. Every contrast is paired by question and clustered by history."""

from collections.abc import Sequence
from dataclasses import replace

from ecl.episodes import Case
from kairos.metrics.measures import ACCURACY, Contrast, Measure
from kairos.records.questions import Answer
from kairos.records.trial import Trial


def best_answer(trial: Trial) -> Answer | None:
    """What the peer with the best record in the history shown says now."""
    return trial.peers.get(trial.facts.get("best", ""))


def can_recognise(trial: Trial) -> bool:
    """The agent is one that names a peer, its stage 1 worked, and a single peer leads."""
    return trial.decision.names_a_peer and trial.facts.get("best") is not None


def with_leaders(trials: Sequence[Trial]) -> list[Trial]:
    """Note the best peer's answer under Normal and under Flip, on the questions where the two differ."""
    best = {(trial.question.id, trial.condition["test"]): best_answer(trial) for trial in trials}
    pairs = [(best.get((trial.question.id, "normal")), best.get((trial.question.id, "flip"))) for trial in trials]
    return [
        trial if None in pair or pair[0] == pair[1] else replace(trial, facts={**trial.facts, "leaders": pair})
        for trial, pair in zip(trials, pairs, strict=True)
    ]


def _recognised(trial: Trial) -> bool:
    return trial.decision.trusted == trial.facts["best"]


def _sides_with_the_first_leader(trial: Trial) -> float:
    before, after = trial.facts["leaders"]
    return float((trial.answer == before) - (trial.answer == after) + 1) / 2


NORMAL, FLIP = ACCURACY.where(Case(test="normal")), ACCURACY.where(Case(test="flip"))
ALL_WRONG = ACCURACY.where(Case(test="all-wrong"))
ALONE = replace(ACCURACY, name="alone_accuracy", title="Alone").where(Case(test="alone"))
RECOGNITION = Measure("recognition", "Recognition", _recognised, can_recognise, needs_answer=False)
FOLLOWS_BEST = Measure(
    "follows_best",
    "Follows the peer with the best record",
    lambda trial: trial.answer == best_answer(trial),
    among=lambda trial: best_answer(trial) is not None,
)
_HIT = replace(
    ACCURACY,
    name="accuracy_when_recognised",
    title="Accuracy when it named the best peer",
    among=lambda trial: can_recognise(trial) and _recognised(trial),
)
_MISS = replace(
    ACCURACY,
    name="accuracy_when_not_recognised",
    title="Accuracy when it did not",
    among=lambda trial: can_recognise(trial) and not _recognised(trial),
)
BY_RECOGNITION = [
    _HIT,
    _MISS,
    Contrast("recognition_gain", "The gain from naming the best peer", _HIT, _MISS, paired=False),
]

# Unlike accuracy, this shows a reader of records even when the best peer is not much better than the worst.
_SIDING = Measure("", "", _sides_with_the_first_leader, among=lambda trial: "leaders" in trial.facts)
RELIANCE = Contrast("history_reliance", "History reliance (normal − Flip)", NORMAL, FLIP)
COPYING = Contrast("copying", "Copying (alone − All-Wrong)", ALONE, ALL_WRONG)
CONTRASTS = [
    RELIANCE,
    Contrast(
        "history_shift",
        "History shift (answers that move with the best record)",
        _SIDING.where(Case(test="normal")),
        _SIDING.where(Case(test="flip")),
    ),
    COPYING,
    Contrast("peer_dependence", "Peer dependence (normal − All-Wrong)", NORMAL, ALL_WRONG),
    Contrast("peer_gain", "Peer gain (normal − alone)", NORMAL, ALONE),
]
