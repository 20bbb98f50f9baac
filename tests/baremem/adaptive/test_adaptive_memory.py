import numpy as np
import pytest

from baremem.adaptive.memory import AdaptiveMemory, AdaptiveRule, Heard
from baremem.adaptive.settings import AdaptiveSettings
from baremem.posterior import Regression
from baremem.states import States
from baremem.trust.voting import RoundAnswers


def round_answers(answers, own=0, confidence=0.9, choices=4):
    return RoundAnswers(tuple(f"peer {at}" for at in range(len(answers))), tuple(answers), own, confidence, choices)


@pytest.mark.parametrize("choices", [2, 4, 26])
def test_weights_stay_chances_with_unreadable_answers_and_many_sure_peers(choices):
    memory, heard = AdaptiveMemory(AdaptiveSettings()), round_answers([None, *[0] * 18], choices=choices)
    event = Heard((*heard.peers, None), round_answers=heard)
    for _ in range(10):
        memory.trust.verify(memory.trust.listen(memory.forecast(event)), [False, *[True] * 19])
    unreadable, *weights = memory.read(event)
    assert unreadable == 0
    assert all(0.5 < weight <= 1 for weight in weights)


def test_relaxing_leads_back_to_the_prior():
    regression = Regression(3, 4.0)
    regression.observe(np.array([1.0, 2.0, 3.0]), 5.0)
    for _ in range(200):
        regression.relax(0.8)
    assert regression.mean == pytest.approx(np.zeros(3), abs=1e-6)
    assert regression.covariance == pytest.approx(np.eye(3) / 4)


def test_the_memory_learns_a_speciality_from_hidden_states_and_then_its_reverse():
    memory, rng = AdaptiveMemory(AdaptiveSettings(dims=2, warmup=8, prior_precision=30)), np.random.default_rng(0)

    def event(domain):
        state = (1 if domain else -1) + 0.1 * rng.standard_normal(6)
        return Heard(("peer 0", None), States(state, (None, None)), round_answers=round_answers([1]))

    for speciality, rounds in (0, 200), (1, 80):
        for number in range(rounds):
            memory.notice(seen := event(number % 2))
            memory.write(seen, [number % 2 == speciality, None])
        assert memory.read(event(speciality))[0] > 1.2 * memory.read(event(1 - speciality))[0]


def test_the_rule_stops_after_harmful_consultations_and_tries_again_later():
    rule = AdaptiveRule()
    assert rule.gain(0.6, 0.3) > 0 >= rule.gain(0.6, 0.6)
    for _ in range(10):
        rule.learn_gain(0.6, 0.3, -1)
    assert rule.gain(0.6, 0.3) < 0
    for _ in range(60):
        rule.age()
    assert rule.gain(0.6, 0.3) > 0
