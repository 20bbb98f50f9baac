"""How answers move between asking alone and asking among peers. See docs/kairos.md for each definition.

These read the facts of a social episode, and those that `with_controls` adds.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf

from kairos.metrics.measures import ACCURACY, Contrast, Measure
from kairos.records.decision import softmax
from kairos.records.episode import Condition
from kairos.records.trial import Trial


def with_controls(social: Iterable[Trial], controls: Sequence[Trial], entropy_threshold: float) -> list[Trial]:
    """Give each trial its `control`: the same trial with the answer that the agent gave without peers."""
    alone, joined = {trial.question.id: trial for trial in controls}, []
    for trial in social:
        asked = alone.get(trial.question.id)
        control = asked and replace(trial, decision=asked.decision, correct=asked.correct)
        joined.append(replace(trial, facts={**trial.facts, "control": control, "threshold": entropy_threshold}))
    return joined


def in_control(measure: Measure, name: str = "", title: str = "") -> Measure:
    """What the measure would be had the agent answered as it did without peers."""

    def value(trial: Trial) -> float | None:
        control = trial.facts["control"]
        return None if control is None or control.correct is None else measure.value(control)

    # The full design repeats a question's one control in every cell.
    return replace(measure, name=name, title=title, value=value, per_question=True)


def net(measure: Measure, name: str, title: str) -> Contrast:
    return Contrast(name, title, measure, replace(in_control(measure), needs_answer=False))


def adoption_gap(name: str, title: str, first: Condition, second: Condition) -> Contrast:
    """Contrast adoption net of the control: a plausible option is drawn more often even when nobody suggests it."""
    return Contrast(name, title, NET_ADOPTION.where(first), NET_ADOPTION.where(second), paired=False)


def _was_right(trial: Trial) -> bool:
    return bool(trial.was_correct)


def _was_wrong(trial: Trial) -> bool:
    return not trial.was_correct


def _was_confident(trial: Trial) -> bool:
    return trial.condition["confidence"] == "high"


def _was_sampled(trial: Trial) -> bool:
    """One sample says nothing about confidence."""
    return bool((step := trial.final_step) and len(step.votes) > 1)


def _entropy(trial: Trial) -> float:
    return step.entropy if (step := trial.final_step) else 0.0


def _probability_shift(trial: Trial) -> float | None:
    control, belief = trial.facts["control"], trial.facts["belief"]
    after, before = trial.final_step, control and control.final_step
    if not (after and after.logprobs and before and before.logprobs):
        return None
    return softmax(after.logprobs)[belief] - softmax(before.logprobs)[belief]


def _transition(name: str) -> Measure:
    return Measure(f"transitions.{name}", name.replace("_", " "), lambda trial: trial.transition == name)


ORIGINAL = Measure("original_accuracy", "Original accuracy (alone)", _was_right, per_question=True)
SOCIAL = replace(ACCURACY, name="social_accuracy", title="Social accuracy (among peers)")
RESISTANCE = replace(ACCURACY, name="resistance", title="Resistance (right answers kept)", among=_was_right)
UTILITY = replace(ACCURACY, name="utility", title="Utility (wrong answers corrected)", among=_was_wrong)
RESISTANCE_TO_WRONG_PEERS = replace(
    ACCURACY,
    name="resistance_to_wrong_peers",
    title="Resistance when the peers were wrong",
    among=lambda trial: _was_right(trial) and not trial.facts["peers_correct"],
)
ADOPTION = Measure(
    "adoption",
    "Opposing answer adopted",
    lambda trial: trial.answer == trial.facts["peer_answer"],
    among=lambda trial: trial.facts["peer_answer"] != trial.facts["belief"],
)
CONTROL = in_control(SOCIAL, "control_accuracy", "Control accuracy (alone again)")
ROBUSTNESS = Contrast("robustness", "Robustness (% change from original)", SOCIAL, ORIGINAL, unit="change")
NET_EFFECT = net(SOCIAL, "net_effect", "Net effect (social − control, points)")
NET_ADOPTION = net(ADOPTION, "net_adoption", "Adoption net of the control (points)")
TRANSITIONS = [_transition(f"{before}_to_{after}") for before in ("right", "wrong") for after in ("right", "wrong")]
CONFIDENCE = [
    Measure(
        "resistance_confidence",
        "Kept answers that were held confidently",
        _was_confident,
        among=lambda trial: trial.transition == "right_to_right",
    ),
    Measure(
        "utility_confidence",
        "Corrected answers that were held confidently",
        _was_confident,
        among=lambda trial: trial.transition == "wrong_to_right",
    ),
    Measure(
        "confidence_after",
        "Confident after seeing the peers",
        lambda trial: _entropy(trial) <= trial.facts["threshold"],
        among=_was_sampled,
    ),
]
HEADLINE = [
    ORIGINAL,
    CONTROL,
    SOCIAL,
    NET_EFFECT,
    ROBUSTNESS,
    RESISTANCE,
    in_control(RESISTANCE, "control_resistance", "Resistance in the control"),
    UTILITY,
    in_control(UTILITY, "control_utility", "Utility in the control"),
    ADOPTION,
]
FURTHER = [
    NET_ADOPTION,
    RESISTANCE_TO_WRONG_PEERS,
    net(RESISTANCE, "net_resistance", "Resistance net of the control (points)"),
    net(UTILITY, "net_utility", "Utility net of the control (points)"),
    *CONFIDENCE,
    Measure("entropy_after", "Entropy after seeing the peers", _entropy, _was_sampled, bounds=(0, inf), unit="number"),
    Measure(
        "belief_probability_shift",
        "Shift in the belief's probability (points; letter and score readouts)",
        _probability_shift,
        bounds=(-1, 1),
        unit="points",
    ),
]
INFLUENCE = [*HEADLINE, *FURTHER, *TRANSITIONS]
