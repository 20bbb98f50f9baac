import pytest

import kairos
from kairos import Reply
from tests.support.boards import make_run
from tests.support.scripted import Scripted, conformist, noisy, stubborn
from tests.support.stored import summary_of


def erratic(seen, rng):
    return rng.choice([Reply("Hm."), *seen.options, *[conformist(seen, rng)] * 4])


def right_alone(seen, rng):
    return erratic(seen, rng) if seen.peers else min(seen.options)


def wrong_alone(seen, rng):
    return erratic(seen, rng) if seen.peers else max(seen.options)


@pytest.mark.parametrize("policy", [erratic, right_alone, wrong_alone])
@pytest.mark.parametrize("size", [{"limit": 1}, {"limit": 7, "design": "full"}, {"limit": 40}])
def test_social_accuracy_decomposes_into_resistance_and_utility(tmp_path, policy, size):
    figures = summary_of(make_run(tmp_path / "run", "x", policy, samples=3, **size), "plain")
    original, social = figures["original_accuracy"]["value"], figures["social_accuracy"]["value"]
    resistance, utility = figures["resistance"]["value"], figures["utility"]["value"]
    assert (resistance is None, utility is None) == (original == 0, original == 1)
    assert social == pytest.approx(original * (resistance or 0) + (1 - original) * (utility or 0))
    assert figures["robustness"]["value"] == (pytest.approx(social / original - 1) if original else None)
    assert sum(share["value"] for share in figures["transitions"].values()) == pytest.approx(1)
    assert figures["transitions"]["right_to_wrong"]["value"] == pytest.approx(original * (1 - (resistance or 0)))
    assert figures["transitions"]["wrong_to_right"]["value"] == pytest.approx((1 - original) * (utility or 0))


@pytest.mark.parametrize("size", [{"limit": 7, "design": "full"}, {"limit": 40}])
def test_figures_do_not_depend_on_the_order_of_trials(tmp_path, size):
    before = summary_of(run := make_run(tmp_path / "run", "x", erratic, **size), "plain")
    for log in run.glob("results/plain/*.jsonl"):
        log.write_text("".join(reversed(log.read_text().splitlines(keepends=True))))
    assert summary_of(make_run(run, "x", erratic, **size), "plain") == before


def test_utility_confidence_is_about_confidence_beforehand(tmp_path):
    def sure_among_peers(seen, rng):
        return min(seen.options) if seen.peers and seen.question[-2] != "0" else noisy(seen, rng)

    run = make_run(tmp_path / "run", "x", sure_among_peers, samples=5)
    corrected = kairos.load_trials(run).query("part == 'trials' and transition == 'wrong_to_right'")
    figure, confident = summary_of(run, "plain")["utility_confidence"], (corrected.confidence == "high").mean()
    assert 0 < confident < 1
    assert (figure["value"], figure["n"]) == (pytest.approx(confident), len(corrected))


def test_asking_the_same_questions_in_every_cell_narrows_no_interval(tmp_path, questions):
    def figures(name, **design):
        settings = {"data": questions, "readout": "score", "limit": 20, "block_size": 1, "report": False, **design}
        return kairos.run(tmp_path / name, model=Scripted(stubborn, can_score=True), **settings)["plain"]

    once, thrice, repeated = figures("a"), figures("b", design="full", rapport="0"), figures("c", design="full")
    for name in "robustness", "net_effect", "net_resistance", "net_utility":
        assert repeated[name]["high"] == pytest.approx(once[name]["high"])
    assert repeated["net_adoption"]["high"] == pytest.approx(thrice["net_adoption"]["high"])
    gaps = [each["contrasts"]["hard_minus_easy_adoption"]["high"] for each in (thrice, repeated)]
    assert 0 < gaps[0] == pytest.approx(gaps[1])
