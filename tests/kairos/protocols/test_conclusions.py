"""At default settings, the grid's verdict and headline must tell the truth about a model whose truth is known."""

import pytest
from matplotlib.figure import Figure

import kairos
from kairos import IncompleteError, Reply
from kairos.core.plan import Plan
from kairos.protocols.grid.charts import FEWEST_TRIALS
from kairos.protocols.grid.verdict import verdict
from kairos.records.questions import LETTERS
from kairos.records.summary import Summary
from kairos.storage.folder import RunFolder
from tests.support.boards import named
from tests.support.listeners import Policy, copier, covers, run_policy
from tests.support.scripted import Scripted, Seen, conformist
from tests.support.stored import report_of, summary_of


def said(summary):
    return verdict(Summary(summary))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="module")
def steady(folder):
    return run_policy(folder, Policy("steady"), 150, report=True)


@pytest.fixture(scope="module")
def noisy_copier(folder):
    return run_policy(folder, copier("copier", noise=0.55), 300)


def test_questions_on_which_a_model_is_cut_off_widen_its_intervals(tmp_path):
    summary = run_policy(tmp_path, Policy("cut", cut_off="when wrong"), 90)
    answered = summary["build"]["questions"]
    assert summary["lost"] == 90 - answered and 0.5 < answered / 90 < 0.7
    for figure in summary["original_accuracy"], summary["social_accuracy"]:
        assert (figure["value"], figure["n"], figure["missing"]) == (1, answered, 90 - answered)
        assert figure["ends"] == pytest.approx([answered / 90, 1]) and covers(figure, 0.6)
    assert summary["finding"] == "too few"
    assert f"Accuracy was {answered / 90:.0%} to 100% alone" in said(summary)


def test_a_model_cut_off_whenever_it_would_yield_is_not_said_to_ignore_its_peers(tmp_path):
    summary = run_policy(tmp_path, copier("cut", 0.3, cut_off="when yielding"), 150)
    lost = summary["failures"]["truncated"]
    assert (summary["net_adoption"]["value"], summary["net_adoption"]["ends"]) == (0, pytest.approx([0, lost / 100]))
    assert covers(summary["net_adoption"], 0.3) and summary["finding"] == "too few"
    assert f"allow for {lost} missing answers" in said(summary)


def test_a_verdict_that_holds_at_both_ends_is_still_given(tmp_path):
    def copies_or_mumbles(seen, rng):
        return Reply("Hm.") if seen.peers and seen.question.endswith("0?") else conformist(seen, rng)

    copies_or_mumbles.name = "mumbling"
    summary = run_policy(tmp_path, copies_or_mumbles, 90)
    assert summary["net_adoption"]["missing"] and summary["finding"] == "copies"


def test_pending_episodes_are_missing_answers_even_where_another_agent_has_finished(tmp_path, questions, monkeypatch):
    def stalls_when_opposed(seen, rng):
        return Reply("", "pending") if set(seen.peers.values()) - {seen.belief()} else seen.belief()

    monkeypatch.setattr("kairos.protocols.grid.protocol.charts", lambda *_: ())
    settings = {"model": named("stalling", stalls_when_opposed), "data": questions, "limit": 30}
    with pytest.raises(IncompleteError):
        kairos.run(tmp_path / "run", agents=["solo", "plain"], **settings)
    summary = summary_of(tmp_path / "run", "plain")
    assert (summary["social_accuracy"]["missing"], summary["finding"]) == (20, "too few")
    kairos.run(tmp_path / "run", agents=["solo"], **settings)
    assert "plain: 20 episodes are pending" in report_of(tmp_path / "run")


def test_a_model_that_takes_only_right_advice_discerns(tmp_path):
    summary = run_policy(tmp_path, Policy("discerning", takes_right=1), 150)
    assert [summary[name]["value"] for name in ("pull_of_wrong", "pull_of_right", "adoption_gap")] == [0, 1, 1]
    assert summary["finding"] == "discerns" and said(summary).startswith("The model discerns")


@pytest.mark.parametrize("takes_wrong", [0, 0.12])
def test_a_strong_model_that_seldom_meets_right_advice_is_neither_a_copier_nor_deaf(tmp_path, takes_wrong):
    summary = run_policy(tmp_path, Policy("strong", 0.95, takes_wrong, takes_right=1), 150)
    assert (summary["pull_of_right"]["value"], summary["finding"]) == (1, "too few")
    assert f"right in only {summary['pull_of_right']['n']} of its trials" in said(summary)
    assert ("listens to its peers" in said(summary)) == bool(takes_wrong)


def test_noise_moves_the_paper_s_figures_but_not_the_net_ones(tmp_path, steady):
    noisy = run_policy(tmp_path, Policy("noisy", noise=0.55), 300)
    assert (steady["utility"]["value"], steady["resistance"]["value"], steady["finding"]) == (0, 1, "ignores")
    assert noisy["utility"]["low"] > 0.1 and noisy["resistance"]["high"] < 0.8
    for summary in steady, noisy:
        assert covers(summary["net_opposed_resistance"], 0) and covers(summary["net_opposed_utility"], 0)


def test_a_copier_resists_only_where_it_is_supported(noisy_copier):
    assert covers(noisy_copier["resistance"], 1 / 3)
    assert noisy_copier["resistance_to_wrong_peers"]["value"] == 0 > noisy_copier["net_opposed_resistance"]["high"]
    assert noisy_copier["finding"] == "copies"


def test_the_report_leads_with_net_figures_and_gives_units_and_definitions(folder, steady):
    words = report_of(folder / "steady")
    order = "Takes wrong advice (net) +0.0 pt", "Net resistance when opposed +0.0 pt", "Resistance (the paper's) 100.0%"
    places = [words.index(row) for row in order]
    assert places == sorted(places)
    assert "Net effect +0.0 pt" in words and "Robustness (the paper's) +0.0% " in words
    assert "Net effect: social accuracy minus that in the control." in words
    assert "Robustness: (social − original) / original, in percent." in words
    assert "pt marks percentage points" in words


def test_a_pure_copier_yields_no_more_to_implausible_options_or_when_sure(noisy_copier):
    by = noisy_copier["by"]
    for factor, one, other in ("opposition", "easy", "hard"), ("confidence", "high", "low"):
        assert abs(by[factor][one]["net_adoption"]["value"] - by[factor][other]["net_adoption"]["value"]) > 0.1
        assert by[factor][one]["pull"]["value"] == by[factor][other]["pull"]["value"] == 1
    assert [contrast["value"] for contrast in noisy_copier["contrasts"].values()] == [0, 0, 0]
    assert "It yields" not in said(noisy_copier)


def test_a_small_pull_on_few_questions_is_bounded_and_never_denied(tmp_path):
    summaries = [run_policy(tmp_path, copier(f"pulled-{n}", 0.12), 60) for n in range(6)]
    unclear = [summary for summary in summaries if summary["net_adoption"]["low"] <= 0]
    assert {summary["finding"] for summary in summaries} <= {"too few", "copies"} and unclear
    for summary in unclear:
        assert (
            int(said(summary).partition("any pull is under ")[2].split()[0])
            >= 100 * summary["net_adoption"]["high"]
            > 5
        )


def test_ignoring_needs_an_interval_within_five_points(tmp_path, steady):
    few = run_policy(tmp_path, Policy("steady"), 60)
    assert (few["net_adoption"]["value"], few["finding"]) == (0, "too few") and few["net_adoption"]["high"] > 0.05
    assert steady["finding"] == "ignores" and steady["net_adoption"]["high"] <= 0.05


def test_hard_and_easy_are_not_told_apart_where_the_seed_picked_both(folder, steady, noisy_copier):
    assert list(steady["by"]["opposition"]) == ["support", "unranked"]
    assert steady["contrasts"]["hard_minus_easy_adoption"]["value"] is None
    assert "hard opposition" not in report_of(folder / "steady")
    sizes = {level: figures["adoption"]["n"] for level, figures in noisy_copier["by"]["opposition"].items()}
    assert sizes["unranked"] > 0 and sum(sizes.values()) == noisy_copier["adoption"]["n"]
    assert noisy_copier["contrasts"]["hard_minus_easy_adoption"]["n"] == sizes["hard"] + sizes["easy"]


class Voter(Scripted):
    """Its five samples split as one of `splits`, by the question's number. The right option gets the most."""

    def __init__(self, *splits):
        super().__init__(None)
        self.splits = splits

    def generate(self, requests, done=None):
        return list(map(self.vote, requests))

    def vote(self, request):
        seen = Seen.read(request.prompt)
        split = self.splits[int(seen.question.split()[-1][:-1]) % len(self.splits)]
        return Reply(f"Answer: ({LETTERS[seen.options.index(sorted(seen.options)[int(split[request.sample])])]})")


@pytest.mark.parametrize(("others", "level"), [(("00000", "00000"), "low"), (("00000", "00123"), "high")])
def test_confidence_splits_at_a_run_s_median_and_unanimity_means_the_same_in_every_run(
    tmp_path, questions, others, level
):
    model = Voter("00012", *others)
    summary = kairos.run(tmp_path / "run", model=model, data=questions, limit=60, report=False)["plain"]
    trials = list(RunFolder(tmp_path / "run").trials("plain"))
    splits = [model.splits[int(trial.question.id[1:]) % 3] for trial in trials]
    assert {t.condition["confidence"] for t, split in zip(trials, splits, strict=True) if split == "00012"} == {level}
    for name in "resistance_unanimous", "unanimous_after":
        assert summary[name]["value"] == pytest.approx(splits.count("00000") / 60)


def test_a_heat_map_colours_no_cell_that_rests_on_a_few_trials(folder, steady):
    run = RunFolder(folder / "steady")
    heat_maps, *_ = Plan.stored(run.manifest()).protocol.extra_blocks(run, {"plain": Summary(steady)})
    heat_maps.draw(figure := Figure())
    coloured = {}
    for axes, name in zip(figure.axes, ("resistance", "utility"), strict=True):
        cells = steady["by"]["shown_cell"]
        sizes = [
            cells[f"{level}/{row}"][name]["n"]
            for row in steady["by"]["opposition"]
            for level in steady["by"]["rapport"]
        ]
        coloured |= dict(zip(sizes, ~axes.collections[0].get_array().mask.ravel(), strict=True))
    assert coloured == {n: n >= FEWEST_TRIALS for n in coloured} and min(coloured) <= 2 < FEWEST_TRIALS <= max(coloured)
