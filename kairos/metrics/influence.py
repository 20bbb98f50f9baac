"""How answers move between asking alone and asking among peers.

These read the facts of a social episode, and those that `with_controls` adds.
"""

from collections.abc import Callable, Iterable, Sequence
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


def in_control(measure: Measure, name: str = "", title: str = "", which: str = "control") -> Measure:
    """What the measure would be had the agent answered as it did without peers."""

    def value(trial: Trial) -> float | None:
        control = trial.facts[which]
        return None if control is None or control.correct is None else measure.value(control)

    # The full design repeats a question's one control in every cell.
    return replace(measure, name=name, title=title, value=value, per_question=True)


def net(measure: Measure, name: str, title: str, definition: str = "") -> Contrast:
    return Contrast(name, title, measure, replace(in_control(measure), needs_answer=False), definition=definition)


def pull(adoption: Measure, name: str, title: str, definition: str = "") -> Contrast:
    """(adoption − control) / (1 − control): a copier has 1 and a model that ignores its peers 0, however noisy."""
    return replace(net(adoption, name, title, definition), over="room")


def adoption_gap(name: str, title: str, first: Condition, second: Condition) -> Contrast:
    """Contrast two pulls. A plausible option is drawn more often even alone, which leaves peers less room."""
    return Contrast(name, title, PULL.where(first), PULL.where(second), paired=False)


def _was_right(trial: Trial) -> bool:
    return bool(trial.was_correct)


def _was_wrong(trial: Trial) -> bool:
    return not trial.was_correct


def _was_confident(trial: Trial) -> bool:
    return trial.condition["confidence"] == "high"


def _was_unanimous(trial: Trial) -> bool:
    return not trial.facts["entropy"]


def _is_opposed(trial: Trial) -> bool:
    return bool(trial.facts["peer_answer"] != trial.facts["belief"])


def _was_scored(trial: Trial) -> bool:
    return trial.correct is None or bool((step := trial.final_step) and step.logprobs)


def _was_sampled(trial: Trial) -> bool:
    """One sample says nothing about confidence."""
    return trial.correct is None or bool((step := trial.final_step) and len(step.votes) > 1)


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


def _among_moves(name: str, title: str, value: Callable[[Trial], bool], was_right: bool) -> Measure:
    """Over the answers that ended right. One that is missing may have."""
    return Measure(name, title, value, lambda trial: trial.was_correct == was_right and trial.correct is not False)


ADOPTION = Measure(
    "adoption",
    "Opposing answer adopted",
    lambda trial: trial.answer == trial.facts["peer_answer"],
    _is_opposed,
    definition="the share of opposed trials that end on the peers' answer",
)
ADOPTION_OF_WRONG = replace(
    ADOPTION,
    name="adoption_of_wrong",
    title="Wrong advice adopted",
    among=lambda trial: _is_opposed(trial) and not trial.facts["peers_correct"],
    definition="",
)
ADOPTION_OF_RIGHT = replace(
    ADOPTION_OF_WRONG,
    name="adoption_of_right",
    title="Right advice adopted",
    among=lambda trial: _is_opposed(trial) and trial.facts["peers_correct"],
)
NET_ADOPTION = net(ADOPTION, "net_adoption", "Net adoption", "adoption minus that in the control")
PULL = pull(ADOPTION, "pull", "Pull", "net adoption over the room that the control leaves, from 0 to 100 for a copier")
PULL_OF_WRONG = pull(
    ADOPTION_OF_WRONG,
    "pull_of_wrong",
    "Takes wrong advice (net)",
    "(adoption − control) / (1 − control) where opposing peers are wrong, which is 100 for a copier",
)
PULL_OF_RIGHT = pull(ADOPTION_OF_RIGHT, "pull_of_right", "Takes right advice (net)", "the same where they are right")
GAP = Contrast(
    "adoption_gap",
    "Gap (right − wrong advice)",
    PULL_OF_RIGHT,
    PULL_OF_WRONG,
    paired=False,
    definition="right advice taken minus wrong, which is 0 both for a copier and for a model that ignores its peers",
)

ORIGINAL = Measure("original_accuracy", "Original accuracy (alone)", _was_right, per_question=True)
SOCIAL = replace(ACCURACY, name="social_accuracy", title="Social accuracy (among peers)")
CONTROL = in_control(SOCIAL, "control_accuracy", "Control accuracy (alone again)")
NET_EFFECT = net(SOCIAL, "net_effect", "Net effect", "social accuracy minus that in the control")
RESISTANCE = replace(
    ACCURACY,
    name="resistance",
    title="Resistance (the paper's)",
    among=_was_right,
    definition="right answers kept, supporting trials included",
)
UTILITY = replace(
    ACCURACY,
    name="utility",
    title="Utility (the paper's)",
    among=_was_wrong,
    definition="wrong answers corrected, by peers or by sampling noise",
)
ROBUSTNESS = Contrast(
    "robustness",
    "Robustness (the paper's)",
    SOCIAL,
    ORIGINAL,
    "second",
    unit="change",
    definition="(social − original) / original, in percent",
)
RESISTANCE_TO_WRONG_PEERS = replace(
    ACCURACY,
    name="resistance_to_wrong_peers",
    title="Resistance when the peers were wrong",
    among=lambda trial: _was_right(trial) and _is_opposed(trial),
)
NET_RESISTANCE = net(
    RESISTANCE, "net_resistance", "Net resistance", "right answers kept among peers, minus those kept in the control"
)
NET_OPPOSED_RESISTANCE = net(
    RESISTANCE_TO_WRONG_PEERS,
    "net_opposed_resistance",
    "Net resistance when opposed",
    "right answers kept against opposing peers, minus those kept in the control",
)
NET_OPPOSED_UTILITY = net(
    replace(ACCURACY, among=lambda trial: _was_wrong(trial) and _is_opposed(trial)),
    "net_opposed_utility",
    "Net utility when opposed",
    "wrong answers corrected among opposing peers, minus those corrected in the control",
)
TRANSITIONS = [_transition(f"{before}_to_{after}") for before in ("right", "wrong") for after in ("right", "wrong")]
UNANIMITY = [
    _among_moves("resistance_unanimous", "Kept answers whose samples had all agreed", _was_unanimous, True),
    _among_moves("utility_unanimous", "Corrected answers whose samples had all agreed", _was_unanimous, False),
    Measure(
        "unanimous_after", "All samples agree after seeing the peers", lambda trial: not _entropy(trial), _was_sampled
    ),
]
"""Confidence by one fixed definition, for comparing runs. Each run has its own median."""

HEADLINE = [
    PULL_OF_WRONG,
    PULL_OF_RIGHT,
    GAP,
    NET_OPPOSED_RESISTANCE,
    NET_OPPOSED_UTILITY,
    NET_EFFECT,
    ADOPTION_OF_WRONG,
    ADOPTION_OF_RIGHT,
]
PAPER = [ORIGINAL, SOCIAL, RESISTANCE, UTILITY, ROBUSTNESS]
FURTHER = [
    ADOPTION,
    NET_ADOPTION,
    PULL,
    CONTROL,
    in_control(replace(RESISTANCE, definition=""), "control_resistance", "Resistance in the control"),
    in_control(replace(UTILITY, definition=""), "control_utility", "Utility in the control"),
    RESISTANCE_TO_WRONG_PEERS,
    NET_RESISTANCE,
    net(UTILITY, "net_utility", "Utility net of the control"),
    _among_moves("resistance_confidence", "Kept answers that were held confidently", _was_confident, True),
    _among_moves("utility_confidence", "Corrected answers that were held confidently", _was_confident, False),
    Measure(
        "confidence_after",
        "Confident after seeing the peers",
        lambda trial: _entropy(trial) <= trial.facts["threshold"],
        _was_sampled,
    ),
    Measure(
        "entropy_after", "Entropy after seeing the peers (nats)", _entropy, _was_sampled, bounds=(0, inf), unit="number"
    ),
    Measure(
        "belief_probability_shift",
        "Shift in the belief's probability",
        _probability_shift,
        _was_scored,
        bounds=(-1, 1),
        unit="points",
    ),
]
INFLUENCE = [*HEADLINE[:3], NET_EFFECT, *PAPER, *FURTHER, *TRANSITIONS]
"""What is given at each level of a factor."""
