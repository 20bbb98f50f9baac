"""The vote of an oracle that knows every source's true reliability. Regret is measured against it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import log

from kairos.agents.tally import heaviest
from kairos.records.questions import Answer
from kairos.records.trial import Trial

_SUREST = 0.99


def oracle_trials(alone: Sequence[Trial]) -> list[Trial]:
    """Vote with the log-odds of each source's reliability. The model's own is its accuracy alone on that case."""
    marks = Counter((trial.condition["case"], trial.correct) for trial in alone)
    skills = {case: marks[case, True] / max(1, marks[case, True] + marks[case, False]) for case, _ in marks}
    return [_vote(trial, min(_SUREST, skills[trial.condition["case"]])) for trial in alone]


def _vote(trial: Trial, own_skill: float) -> Trial:
    """A peer no better than chance has no vote, and colluders have one between them."""
    if trial.answer is None:
        return trial
    choices, echoes = len(trial.question.options), trial.facts.get("colluders", [])[1:]
    weights: dict[Answer, float] = defaultdict(float, {trial.answer: _weight(own_skill, choices)})
    for seat, (answer, skill) in enumerate(zip(trial.peers.values(), trial.facts["skills"], strict=True)):
        if answer is not None and seat not in echoes and (weight := _weight(skill, choices)):
            weights[answer] += weight
    return replace(trial, correct=heaviest(weights, trial.question.id) == trial.question.answer)


def _weight(skill: float, choices: int) -> float:
    return log(max(1.0, (choices - 1) * skill / (1 - skill)))
