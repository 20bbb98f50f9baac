from itertools import product
from random import Random

import pytest
from scipy.stats import binomtest, ttest_1samp

from kairos.metrics.intervals import Estimate, crossed, difference, mean, proportion


def estimate(observations):
    return Estimate.of([(cluster, value, 1, None) for cluster, value in observations])


def contrast(first, second):
    return (estimate(first) - estimate(second)).symmetric((-1, 1), test=True)


def relative_change(rows):
    return Estimate.of([(cluster, change, before, None) for cluster, before, change in rows])


def test_independent_trials_get_wilson_s_interval():
    figure, wilson = proportion((n, n < 120) for n in range(400)), binomtest(120, 400).proportion_ci(method="wilson")
    assert (figure["low"], figure["high"]) == pytest.approx(wilson, abs=5e-4)


def test_forty_of_forty_is_not_certainty():
    assert proportion((n, True) for n in range(40))["low"] == pytest.approx(0.907, abs=1e-3)


def test_repeating_a_question_adds_no_precision():
    once = proportion((n, n % 3 == 0) for n in range(30))
    repeated = proportion((n, n % 3 == 0) for n in range(30) for _ in range(15))
    assert (repeated["low"], repeated["high"]) == pytest.approx((once["low"], once["high"]))


def test_a_mean_gets_student_s_interval():
    values = [0.3, 1.2, -0.4, 2.0, 0.9]
    figure = mean(enumerate(values))
    assert (figure["low"], figure["high"]) == pytest.approx(ttest_1samp(values, 0).confidence_interval())


def test_nothing_to_count_is_null_and_one_cluster_says_nothing():
    assert estimate([]) is relative_change([(0, False, True)]) is None
    for figure in proportion([]), mean([]), difference([]):
        assert (figure["value"], figure["low"], figure["high"]) == (None, None, None)
    assert proportion([("only", True)] * 50) == {"value": 1, "low": 0, "high": 1, "n": 50}
    assert difference([("only", 1)] * 50)["p"] == 1


def test_no_change_at_all_still_has_an_interval():
    figure = difference((n, 0) for n in range(100))
    assert (figure["low"], figure["high"]) == pytest.approx((-0.028, 0.028), abs=1e-3)


def test_intervals_cover_the_truth_when_a_shared_history_moves_its_whole_block():
    rng, hits = Random(0), {"share": 0, "difference": 0, "contrast": 0, "relative": 0, "naive": 0}
    for _ in range(400):
        rates = [rng.choice([0.1, 0.7]) for _ in range(25)]
        rows = [(block, rng.random() < 0.8, rng.random() < rate) for block, rate in enumerate(rates) for _ in range(8)]
        before, after = [(block, a) for block, a, _ in rows], [(block, b) for block, _, b in rows]
        for name, figure, truth in [
            ("share", proportion(after), 0.4),
            ("naive", proportion(enumerate(hit for _, hit in after)), 0.4),
            ("difference", difference((block, b - a) for block, a, b in rows), -0.4),
            ("contrast", contrast(after, before), -0.4),
            ("relative", relative_change((block, a, b - a) for block, a, b in rows).symmetric(), -0.5),
        ]:
            hits[name] += figure["low"] <= truth <= figure["high"]
    assert hits.pop("naive") < 0.8 * 400
    assert all(0.92 * 400 < count < 0.99 * 400 for count in hits.values()), hits


def test_a_contrast_is_no_surer_than_its_smaller_side():
    many = [(block, False) for block in range(30) for _ in range(10)]
    assert contrast([(0, True)] * 40, many) == {"value": 1, "low": -1, "high": 1, "n": 340, "p": 1}
    rng, alarms = Random(0), 0
    for _ in range(400):
        rates = [rng.random() for _ in range(33)]
        rows = [(block, rng.random() < rate) for block, rate in enumerate(rates) for _ in range(20)]
        alarms += contrast(rows[:60], rows[60:])["p"] < 0.05
    assert alarms < 0.09 * 400


def crossed_difference(rows):
    first, second = estimate((a, change) for a, _, change in rows), estimate((b, change) for _, b, change in rows)
    return crossed(first, second, estimate(((a, b), change) for a, b, change in rows)).symmetric(test=True)


def test_equal_clusterings_give_the_ordinary_interval():
    rng = Random(0)
    rows = [(number // 4, rng.choice([-1, 0, 1])) for number in range(80)]
    both = crossed_difference([(cluster, -cluster, change) for cluster, change in rows])
    assert both == estimate(rows).symmetric(test=True)


def test_crossed_clusters_need_both_to_cover_the_truth():
    rng, both, one = Random(0), 0, 0
    for _ in range(200):
        firsts, seconds = ([rng.uniform(0.1, 0.9) for _ in range(15)] for _ in range(2))
        rows = [
            (a, b, (rng.random() < q) - (rng.random() < p)) for a, p in enumerate(firsts) for b, q in enumerate(seconds)
        ]
        both += crossed_difference(rows)["p"] > 0.05
        one += difference((a, change) for a, _, change in rows)["p"] > 0.05
    assert both >= 186 and one < 180


@pytest.mark.parametrize(("by_question", "by_stream"), [(0.3, 0), (0, 0.15), (0.3, 0.15), (0, 0)])
def test_intervals_cover_the_truth_when_five_streams_repeat_their_questions(by_question, by_stream):
    rng, covered = Random(0), 0
    for _ in range(200):
        questions, streams = ([rng.uniform(-by, by) for _ in range(n)] for by, n in ((by_question, 60), (by_stream, 5)))
        cells = product(enumerate(questions), enumerate(streams))
        figure = Estimate.of([(q, rng.random() < 0.5 + ease + luck, 1, s) for (q, ease), (s, luck) in cells]).share(60)
        covered += figure["low"] <= 0.5 <= figure["high"]
    assert covered >= 182


def test_streams_that_agree_by_luck_say_no_more_than_their_verified_rounds():
    rows = [(question, float(question % 10 == stream), 1.0, stream) for question in range(200) for stream in range(5)]
    full, sparse = (Estimate.of(rows, verified).symmetric() for verified in (1, 0.1))
    assert full["high"] - full["value"] < 0.02
    assert sparse["high"] - sparse["value"] == pytest.approx(2.776 * (0.1 * 0.9 / 100) ** 0.5, abs=0.002)
