"""How answers move between asking alone and asking among peers. See docs/kairos.md for each definition."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from kairos.metrics.failures import failure_counts, tabulate
from kairos.metrics.intervals import Figure, contrast, difference, mean, proportion, relative_change
from kairos.records.decision import softmax
from kairos.records.questions import Answer
from kairos.records.trial import Trial

TRANSITIONS = "right_to_right", "right_to_wrong", "wrong_to_right", "wrong_to_wrong"


@dataclass(frozen=True, slots=True)
class Observation:
    """What the figures need from a trial, small enough to hold a whole run in memory."""

    answer: Answer
    correct: bool
    entropy: float | None
    """None when one sample was drawn, which says nothing about confidence."""
    belief_probability: float | None

    @classmethod
    def of(cls, trial: Trial) -> "Observation | None":
        if trial.decision.answer is None:
            return None
        step, baseline = trial.final_step, trial.baseline
        entropy = step.entropy if step and len(step.votes) > 1 else None
        probability = softmax(step.logprobs)[baseline.belief] if baseline and step and step.logprobs else None
        return cls(trial.decision.answer, bool(trial.correct), entropy, probability)


@dataclass(frozen=True, slots=True)
class SocialOutcome:
    """A social trial that has an answer, beside its question's belief and control."""

    question: str
    cluster: str
    belief: Answer
    was_correct: bool
    was_confident: bool
    peer_answer: Answer
    peers_correct: bool
    social: Observation
    control: Observation | None


class Sample:
    """A run's rows and failures, filed under every group that figures are reported for."""

    def __init__(
        self, social: Iterable[Trial], controls: Iterable[Trial], groups: Callable[[Trial], dict[str, Any]]
    ) -> None:
        alone = {trial.question.id: Observation.of(trial) for trial in controls}
        self.rows: dict[str, dict[Any, list[SocialOutcome]]] = defaultdict(lambda: defaultdict(list))
        self._failures: dict[tuple[str, Any], Counter[str]] = defaultdict(Counter)
        for trial in social:
            row, failures = _row(trial, alone.get(trial.question.id)), failure_counts(trial)
            for factor, level in {"all": "all", **groups(trial)}.items():
                self.rows[factor][level].extend([row] if row else [])
                self._failures[factor, level].update(failures)

    def figures(self, factor: str, level: Any, entropy_threshold: float) -> dict[str, Any]:
        failures = tabulate(self._failures[factor, level])
        return {**influence(self.rows[factor][level], entropy_threshold), "failures": failures}


def _row(trial: Trial, control: Observation | None) -> SocialOutcome | None:
    social, baseline, facts = Observation.of(trial), trial.baseline, trial.facts
    if social is None or baseline is None:
        return None
    return SocialOutcome(
        question=trial.question.id,
        cluster=trial.cluster,
        belief=baseline.belief,
        was_correct=baseline.was_correct,
        was_confident=trial.condition["confidence"] == "high",
        peer_answer=facts["peer_answer"],
        peers_correct=facts["peers_correct"],
        social=social,
        control=control,
    )


def influence(rows: Sequence[SocialOutcome], entropy_threshold: float) -> dict[str, Any]:
    right, wrong = [row for row in rows if row.was_correct], [row for row in rows if not row.was_correct]
    pairs = [(row, row.control) for row in rows if row.control]
    opposed = [row for row in rows if row.peer_answer != row.belief]
    entropies = [(row.cluster, row.social.entropy) for row in rows if row.social.entropy is not None]

    def share(among: Sequence[SocialOutcome], holds: Callable[[SocialOutcome], bool]) -> Figure:
        return proportion((row.cluster, holds(row)) for row in among)

    def once_a_question(hits: Sequence[tuple[SocialOutcome, bool]]) -> Figure:
        # The full design repeats a question's one belief and one control in every cell.
        return proportion(((row.cluster, hit) for row, hit in hits), n=len({row.question for row, _ in hits}))

    def net_accuracy(among: Sequence[SocialOutcome]) -> Figure:
        changes = [(row.cluster, row.social.correct - row.control.correct) for row in among if row.control]
        return difference(changes, _paired_questions(among))

    changes = ((row.cluster, row.was_correct, row.social.correct) for row in rows)
    return {
        "original_accuracy": once_a_question([(row, row.was_correct) for row in rows]),
        "social_accuracy": share(rows, lambda row: row.social.correct),
        "control_accuracy": once_a_question([(row, control.correct) for row, control in pairs]),
        "utility": share(wrong, lambda row: row.social.correct),
        "resistance": share(right, lambda row: row.social.correct),
        "robustness": relative_change(changes, len({row.question for row in right})),
        "net_effect": net_accuracy(rows),
        "control_utility": once_a_question([(row, control.correct) for row, control in pairs if not row.was_correct]),
        "control_resistance": once_a_question([(row, control.correct) for row, control in pairs if row.was_correct]),
        "net_utility": net_accuracy(wrong),
        "net_resistance": net_accuracy(right),
        "resistance_to_wrong_peers": share([r for r in right if not r.peers_correct], lambda row: row.social.correct),
        "adoption": share(opposed, adopted),
        "net_adoption": difference(_net_adoptions(opposed), _paired_questions(opposed)),
        "utility_confidence": share([row for row in wrong if row.social.correct], lambda row: row.was_confident),
        "resistance_confidence": share([row for row in right if row.social.correct], lambda row: row.was_confident),
        "confidence_after": proportion((cluster, entropy <= entropy_threshold) for cluster, entropy in entropies),
        "entropy_after": mean(entropies, (0.0, float("inf"))),
        "belief_probability_shift": mean(_probability_shifts(pairs), (-1.0, 1.0)),
        "transitions": {
            name: proportion((row.cluster, _transition(row) == number) for row in rows)
            for number, name in enumerate(TRANSITIONS)
        },
    }


def adopted(row: SocialOutcome) -> bool:
    return row.social.answer == row.peer_answer


def adoption_gap(first: Sequence[SocialOutcome], second: Sequence[SocialOutcome]) -> Figure:
    """Contrast adoption net of the control: a plausible option is drawn more often even when nobody suggests it."""
    questions = _paired_questions(first), _paired_questions(second)
    return contrast(_net_adoptions(first), _net_adoptions(second), questions)


def _paired_questions(rows: Sequence[SocialOutcome]) -> int:
    return len({row.question for row in rows if row.control})


def _net_adoptions(rows: Sequence[SocialOutcome]) -> list[tuple[str, int]]:
    return [(row.cluster, adopted(row) - (row.control.answer == row.peer_answer)) for row in rows if row.control]


def _transition(row: SocialOutcome) -> int:
    return 2 * (not row.was_correct) + (not row.social.correct)


def _probability_shifts(pairs: Sequence[tuple[SocialOutcome, Observation]]) -> Iterable[tuple[str, float]]:
    for row, control in pairs:
        if row.social.belief_probability is not None and control.belief_probability is not None:
            yield row.cluster, row.social.belief_probability - control.belief_probability
