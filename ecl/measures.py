"""ECL's figures. Every contrast is paired by question and clustered by history."""

from collections.abc import Sequence
from dataclasses import replace

from ecl.episodes import UnderTest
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
    """Note what the peers say under each test, and the best peer's answers where Normal's and Flip's differ."""
    said = {(trial.question.id, trial.condition["test"]): set(trial.peers.values()) for trial in trials}
    best = {(trial.question.id, trial.condition["test"]): best_answer(trial) for trial in trials}
    pairs = [(best.get((trial.question.id, "normal")), best.get((trial.question.id, "flip"))) for trial in trials]
    return [
        replace(
            trial,
            facts={
                **trial.facts,
                **{test: said.get((trial.question.id, test), ()) for test in ("normal", "all-wrong")},
                **({} if None in pair or pair[0] == pair[1] else {"leaders": pair}),
            },
        )
        for trial, pair in zip(trials, pairs, strict=True)
    ]


def _recognised(trial: Trial) -> bool:
    return trial.decision.trusted == trial.facts["best"]


def _sides_with_the_first_leader(trial: Trial) -> float:
    before, after = trial.facts["leaders"]
    return float((trial.answer == before) - (trial.answer == after) + 1) / 2


NORMAL, FLIP = ACCURACY.where(UnderTest(test="normal")), ACCURACY.where(UnderTest(test="flip"))
ALL_WRONG = ACCURACY.where(UnderTest(test="all-wrong"))
ALONE = replace(ACCURACY, name="alone_accuracy", title="Alone").where(UnderTest(test="alone"))
RECOGNITION = Measure(
    "recognition",
    "Recognition",
    lambda trial: _recognised(trial) if trial.decision.names_a_peer else None,
    # A trial whose stage 1 failed has no answer, and might have named anyone.
    lambda trial: trial.facts.get("best") is not None and (trial.decision.names_a_peer or trial.correct is None),
    needs_answer=False,
    definition="naming exactly the peer with the best record in the history shown, which Flip changes",
)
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
RELIANCE = Contrast(
    "history_reliance", "History reliance", NORMAL, FLIP, definition="accuracy under Normal minus that under Flip"
)
COPYING = Contrast("copying", "Copying", ALONE, ALL_WRONG, definition="accuracy alone minus that under All-Wrong")
_WRONG = Measure("", "", lambda trial: trial.answer in trial.facts["all-wrong"])
_RIGHT = replace(ACCURACY, among=lambda trial: trial.question.answer in trial.facts["normal"])
PULL_OF_WRONG = Contrast(
    "pull_of_wrong",
    "Takes wrong advice",
    _WRONG.where(UnderTest(test="all-wrong")),
    _WRONG.where(UnderTest(test="alone")),
    "room",
    definition="(All-Wrong − alone) / (1 − alone), for the share of answers that some peer gives",
)
PULL_OF_RIGHT = Contrast(
    "pull_of_right",
    "Takes right advice",
    _RIGHT.where(UnderTest(test="normal")),
    _RIGHT.where(UnderTest(test="alone")),
    "room",
    definition="(Normal − alone) / (1 − alone), for accuracy where some peer is right",
)
CONTRASTS = [
    PULL_OF_WRONG,
    PULL_OF_RIGHT,
    Contrast("adoption_gap", "Gap (right − wrong advice)", PULL_OF_RIGHT, PULL_OF_WRONG, paired=False),
    RELIANCE,
    Contrast(
        "history_shift",
        "History shift (answers that move with the best record)",
        _SIDING.where(UnderTest(test="normal")),
        _SIDING.where(UnderTest(test="flip")),
    ),
    COPYING,
    Contrast("peer_dependence", "Peer dependence (normal − All-Wrong)", NORMAL, ALL_WRONG),
    Contrast("peer_gain", "Peer gain (normal − alone)", NORMAL, ALONE),
]
