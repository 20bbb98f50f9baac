"""Planned intervals against real ones. eval/planning.widths.py does the same over many seeds."""

import pytest

from eval.planning.widths import CASES, ratios
from kairos.metrics.precision import Design, Precision, assumed_precision


@pytest.mark.parametrize("case", ["Follows on half of the questions", "Follows in half of the blocks"])
def test_a_pilot_predicts_the_interval_of_adoption_within_20_percent(case):
    protocol, make = CASES[case]
    assert dict(ratios(protocol, make(0), pilot=40, seed=0))["Adoption"] == pytest.approx(1, abs=0.2)


def test_blocks_and_a_small_share_of_the_questions_widen_the_assumed_interval():
    alone, blocked = (assumed_precision(Design(400, clusters), 1).reach for clusters in (400, 100))
    assert alone == pytest.approx(0.049, abs=0.001) and blocked == pytest.approx(alone * 1.3**0.5, rel=0.01)
    assert assumed_precision(Design(400, 400), 0.25).reach == pytest.approx(0.096, abs=0.001)


def test_half_the_difference_needs_four_times_the_questions_unless_phrasings_set_a_floor():
    free, bound = Precision(0.05, 400), Precision(0.05, 400, floor=0.03)
    assert free.detectable == pytest.approx(0.101, abs=0.001)
    assert free.needed(free.detectable / 2) == pytest.approx(1600, abs=1)
    assert bound.needed(bound.detectable / 2) is None and bound.needed(0.8 * bound.detectable) > free.needed(0.08)
