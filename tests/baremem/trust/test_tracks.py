from random import Random

import numpy as np
import pytest

from baremem.trust.tracks import HORIZON, LEVELS, Tracks

RIGHT, WRONG = 27.0, 0.1
SLOT = np.array([11])


def track_of(ratios):
    tracks = Tracks(0.01, width=1)
    tracks.forget(11)
    for ratio in ratios:
        tracks.add(SLOT, ratio)
    return tracks


def reliability(tracks):
    return tracks.moments(SLOT)[0].item()


def test_a_track_is_the_forward_pass_of_its_markov_chain():
    ratios, count = np.random.default_rng(0).lognormal(size=70), len(LEVELS)
    belief, moves = np.full(count, 1 / count), 0.99 * np.eye(count) + 0.01 / count
    for ratio in ratios:
        belief = belief * (LEVELS * ratio + 1 - LEVELS) @ moves
    assert reliability(track_of(ratios)) == pytest.approx(belief @ LEVELS / belief.sum())


@pytest.mark.parametrize("honest", [20, HORIZON + 500])
def test_five_wrong_answers_undo_a_good_record_of_any_length(honest):
    tracks = track_of([RIGHT] * honest)
    assert reliability(tracks) > 0.85
    for _ in range(5):
        tracks.add(SLOT, WRONG)
    assert reliability(tracks) < 0.25 and tracks.evidence.shape[1] <= HORIZON


def test_outcomes_in_any_order_give_the_same_reliability():
    outcomes = [RIGHT] * 30 + [WRONG] * 8
    late = track_of([1.0] * len(outcomes))
    for place in Random(0).sample(range(len(outcomes)), len(outcomes)):
        late.revise(SLOT, np.array([place]), np.array([outcomes[place]]))
        reliability(late)
    assert reliability(late) == reliability(track_of(outcomes))


def test_an_outcome_from_beyond_the_horizon_revises_nothing_else():
    tracks = track_of([1.0] * (HORIZON + 5))
    tracks.revise(SLOT, np.array([4]), np.array([RIGHT]))
    assert set(tracks.evidence[11].ravel()) == {1.0}
