from random import Random

import numpy as np
import pytest

from baremem.adaptive.memory import AdaptiveMemory, AdaptiveRule, Heard
from baremem.adaptive.settings import AdaptiveSettings
from baremem.adaptive.track import HORIZON, LEVELS, Track
from baremem.adaptive.trust import RoundAnswers, Trust
from baremem.posterior import Regression
from baremem.states import States

RIGHT, WRONG = 27.0, 0.1


def track_of(ratios):
    track = Track(0.01)
    for ratio in ratios:
        track.add(ratio)
    return track


def round_answers(answers, own=0, confidence=0.9, choices=4):
    return RoundAnswers(tuple(f"peer {at}" for at in range(len(answers))), tuple(answers), own, confidence, choices)


def test_a_track_is_the_forward_pass_of_its_markov_chain():
    ratios, levels, count = np.random.default_rng(0).lognormal(size=30), np.array(LEVELS), len(LEVELS)
    belief, moves = np.full(count, 1 / count), 0.99 * np.eye(count) + 0.01 / count
    for ratio in ratios:
        belief = belief * (levels * ratio + 1 - levels) @ moves
    assert track_of(ratios).reliability() == pytest.approx(belief @ levels / belief.sum())


@pytest.mark.parametrize("honest", [20, 3 * HORIZON])
def test_five_wrong_answers_undo_a_good_record_of_any_length(honest):
    assert track_of([RIGHT] * honest).reliability() > 0.85
    track = track_of([RIGHT] * honest + [WRONG] * 5)
    assert track.reliability() < 0.25
    assert len(track.evidence) <= 2 * HORIZON


def test_outcomes_in_any_order_give_the_same_reliability():
    outcomes = [RIGHT] * 30 + [WRONG] * 8
    late = track_of([1.0] * len(outcomes))
    for place in Random(0).sample(range(len(outcomes)), len(outcomes)):
        late.revise(place, outcomes[place])
        late.reliability()
    assert late.reliability() == track_of(outcomes).reliability()


def test_an_outcome_from_beyond_the_horizon_revises_nothing_else():
    track = track_of([1.0] * (2 * HORIZON + 1))
    track.revise(HORIZON - 1, RIGHT)
    assert set(track.evidence) == {1.0}


@pytest.mark.parametrize("colluders", [2, 18])
def test_without_labels_no_number_of_colluders_outranks_the_peer_who_agrees_with_the_model(colluders):
    trust, rng = Trust(AdaptiveSettings()), Random(0)
    for _ in range(40):
        own, confidence = (0, 0.95) if rng.random() < 0.65 else (rng.choice([1, 2, 3]), 0.5)
        trust.listen(round_answers([0, *[1] * colluders], own, confidence))
    assert trust.reliability("peer 0") > 0.7
    assert trust.reliability("peer 1") < 0.25
    honest, *others, _ = trust.weigh(
        round_answers([0, *[1] * colluders], own=2, confidence=0.4), [0.0] * (colluders + 2)
    )
    assert honest > 5 * max(others)


def test_agreement_among_peers_teaches_nothing_while_the_model_has_no_idea():
    trust = Trust(AdaptiveSettings(caution=1))
    stranger = trust.reliability("stranger")
    for _ in range(30):
        trust.listen(round_answers([1, 1, 1], own=None, confidence=None))
    assert trust.reliability("peer 0") == pytest.approx(stranger)


def test_a_peer_who_has_earned_trust_vouches_for_another():
    def newcomer_after(witness):
        trust = Trust(AdaptiveSettings())
        for _ in range(20):
            trust.verify(round_answers([0]), trust.listen(round_answers([0])), [True, True])
        for _ in range(3):
            trust.listen(round_answers([witness, 1], own=None, confidence=None))
        return trust.reliability("peer 1")

    assert newcomer_after(1) > newcomer_after(None) > newcomer_after(2)


@pytest.mark.parametrize("choices", [2, 4, 26])
def test_weights_stay_chances_with_unreadable_answers_and_many_sure_peers(choices):
    trust, heard = Trust(AdaptiveSettings()), round_answers([None, *[0] * 18], choices=choices)
    for _ in range(10):
        trust.verify(heard, trust.listen(heard), [False, *[True] * 19])
    unreadable, *weights = trust.weigh(heard, [3.0] * 20)
    assert unreadable == 0
    assert all(0.5 < weight < 1 for weight in weights)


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


def test_strangers_who_agree_do_not_outweigh_even_an_unsure_own_answer():
    *peers, own = Trust(AdaptiveSettings()).weigh(round_answers([1, 1, 1], confidence=0.4), [0.0] * 4)
    assert max(peers) < own
