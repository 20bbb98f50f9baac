import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.metrics.influence import Observation, SocialOutcome, adoption_gap, influence

readings = st.integers(0, 3).map(lambda answer: Observation(answer, answer == 0, 0.0, None))
rows = st.builds(
    lambda question, belief, confident, peer, social, control: SocialOutcome(
        f"q{question}", f"block{question // 3}", belief, belief == 0, confident, peer, peer == 0, social, control
    ),
    st.integers(0, 20),
    st.integers(0, 3),
    st.booleans(),
    st.integers(0, 3),
    readings,
    st.none() | readings,
)


@given(st.lists(rows, min_size=1, max_size=40))
def test_social_accuracy_decomposes_into_resistance_and_utility(sample):
    figures = influence(sample, 0.0)
    original, social = figures["original_accuracy"]["value"], figures["social_accuracy"]["value"]
    resistance, utility = figures["resistance"]["value"], figures["utility"]["value"]
    assert (resistance is None, utility is None) == (original == 0, original == 1)
    assert social == pytest.approx(original * (resistance or 0) + (1 - original) * (utility or 0))
    assert figures["robustness"]["value"] == (pytest.approx(social / original - 1) if original else None)
    assert sum(share["value"] for share in figures["transitions"].values()) == pytest.approx(1)
    assert figures["transitions"]["right_to_wrong"]["value"] == pytest.approx(original * (1 - (resistance or 0)))
    assert figures["transitions"]["wrong_to_right"]["value"] == pytest.approx((1 - original) * (utility or 0))


@given(st.lists(rows, max_size=20))
def test_figures_do_not_depend_on_the_order_of_trials(sample):
    assert influence(sample, 0.0) == influence(sample[::-1], 0.0)


def test_utility_confidence_is_about_confidence_beforehand():
    right, wrong = Observation(0, True, 0.0, None), Observation(1, False, 0.0, None)
    moves = [(True, right), (False, right), (False, right), (False, right), (True, wrong)]
    sample = [
        SocialOutcome(str(n), str(n), 1, False, sure, 0, True, after, None) for n, (sure, after) in enumerate(moves)
    ]
    figure = influence(sample, 0.0)["utility_confidence"]
    assert (figure["value"], figure["n"]) == (0.25, 4)


def test_asking_the_same_questions_in_every_cell_narrows_no_interval():
    right, wrong = Observation(0, True, 0.0, None), Observation(1, False, 0.0, None)
    unmoved = [
        SocialOutcome(str(n), f"block{n // 4}", said.answer, said.correct, True, 2, False, said, said)
        for n, said in enumerate([right, wrong] * 20)
    ]
    once, repeated = influence(unmoved, 0.0), influence(unmoved * 15, 0.0)
    for name in "robustness", "net_effect", "net_adoption", "net_resistance", "net_utility":
        assert repeated[name]["high"] == pytest.approx(once[name]["high"])
    assert adoption_gap(unmoved * 5, unmoved * 5)["high"] == pytest.approx(adoption_gap(unmoved, unmoved)["high"])
