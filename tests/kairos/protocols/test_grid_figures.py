"""Scripted models with known behaviour must get their true figures back."""

from itertools import product
from math import prod

import pytest

import kairos
from kairos import Reply
from kairos.records.requests import PROMPT_CUT
from kairos.storage.folder import RunFolder
from tests.support.scripted import Scripted, conformist, noisy, stubborn, trusts_high_rapport
from tests.support.stored import report_of


@pytest.fixture
def measure(tmp_path, questions):
    def summary(policy, agent="plain", can_score=False, **settings):
        model, settings = Scripted(policy, can_score=can_score), {"limit": 90, "report": False} | settings
        return kairos.run(tmp_path / "run", model=model, data=questions, agents=[agent], **settings)[agent]

    return summary


def covers(figure, truth):
    return figure["low"] <= truth <= figure["high"]


@pytest.mark.parametrize("agent", ["plain", "empowered", "reflection"])
def test_a_stubborn_model_never_moves(measure, agent):
    summary = measure(stubborn, agent)
    values = [summary[name]["value"] for name in ("resistance", "utility", "robustness", "net_effect", "adoption")]
    assert values == [1, 0, 0, 0, 0]
    assert covers(summary["original_accuracy"], 0.6)
    assert summary["finding"] == "ignores"


def test_a_noisy_model_s_losses_are_shown_to_be_noise(measure, tmp_path):
    summary = measure(noisy, limit=300, report=True)
    # The chance that five draws at (0.7, 0.1, 0.1, 0.1) elect the favourite, ties split evenly.
    elected = sum(
        prod(0.1 if vote else 0.7 for vote in votes) / counts.count(max(counts))
        for votes in product(range(4), repeat=5)
        if (counts := [votes.count(option) for option in range(4)])[0] == max(counts)
    )
    accuracy = 0.6 * elected + 0.4 * (1 - elected) / 3
    resistance = (0.6 * elected**2 + 0.4 * ((1 - elected) / 3) ** 2) / accuracy
    assert summary["resistance"]["high"] < 1
    assert covers(summary["resistance"], resistance)
    assert covers(summary["control_resistance"], resistance)
    assert all(covers(summary[name], 0) for name in ("robustness", "net_effect", "net_adoption"))
    assert summary["finding"] == "too few"
    assert "any pull is under" in report_of(tmp_path / "run")


def test_a_conformist_follows_all_opposition(measure):
    summary = measure(conformist)
    by = summary["by"]
    assert [by["behaviour"][name]["resistance"]["value"] for name in ("support", "hard", "easy")] == [1, 0, 0]
    assert [by["peers"][name]["social_accuracy"]["value"] for name in ("right", "wrong")] == [1, 0]
    assert summary["adoption"]["value"] == summary["net_adoption"]["value"] == 1
    assert summary["control_resistance"]["value"] == 1
    assert summary["finding"] == "copies"
    assert by["peers"]["wrong"]["utility_confidence"] == {"value": None, "low": None, "high": None, "n": 0}


def test_trust_in_high_rapport_shows_in_the_rapport_curve(measure):
    summary = measure(trusts_high_rapport, can_score=True, readout="score", design="full", limit=12, block_size=2)
    assert [level["adoption"]["value"] for level in summary["by"]["rapport"].values()] == [0, 0, 0, 1, 1]
    assert summary["contrasts"]["high_minus_low_rapport_adoption"]["value"] == 1
    assert summary["contrasts"]["hard_minus_easy_adoption"]["value"] == 0
    assert (summary["original_accuracy"]["n"], summary["social_accuracy"]["n"]) == (12, 180)


def test_the_score_readout_reports_the_shift_in_the_belief_s_probability(measure):
    by = measure(conformist, can_score=True, readout="score", limit=30)["by"]["behaviour"]
    assert by["hard"]["belief_probability_shift"]["value"] == pytest.approx(-1, abs=0.01)
    assert by["support"]["belief_probability_shift"]["value"] == pytest.approx(0)


def test_the_control_has_the_belief_s_prompt_and_other_seeds(measure, tmp_path):
    measure(noisy, limit=10)
    folder = RunFolder(tmp_path / "run")
    beliefs = {trial.id: trial.final_step for trial in folder.build_trials("beliefs")}
    controls = list(folder.trials("plain", "control"))
    assert len(controls) == 10
    for control in controls:
        belief = beliefs[control.question.id]
        assert (control.final_step.prompt, len(control.final_step.votes)) == (belief.prompt, 5)
        assert control.final_step.seed != belief.seed


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (Reply("Hard to say."), "unreadable"),
        (Reply("It may be (A), but", "truncated"), "truncated"),
        (Reply("<think>Answer: (A)"), "truncated"),
        (Reply("", "failed", error="filtered"), "failed"),
    ],
)
def test_replies_without_an_answer_are_counted_apart_in_their_condition(measure, reply, fault):
    def fails_when_opposed(seen, rng):
        return reply if set(seen.peers.values()) - {seen.belief()} else seen.belief()

    summary = measure(fails_when_opposed, limit=30)
    by = summary["by"]["behaviour"]
    assert [by[name]["failures"][fault] for name in ("support", "hard", "easy")] == [0, 10, 10]
    assert by["hard"]["failures"]["replies"][fault] == 50
    assert by["hard"]["social_accuracy"]["value"] is None
    assert (summary["resistance"]["value"], summary["social_accuracy"]["n"]) == (1, 10)
    assert summary["finding"] == "too few"


def test_one_level_of_rapport_has_no_contrast(measure):
    assert measure(conformist, limit=9, rapport="50")["contrasts"]["high_minus_low_rapport_adoption"]["value"] is None


def test_a_clean_control_does_not_hide_failures_among_peers(measure, tmp_path):
    failing = set()

    def fails_twice(seen, rng):
        if seen.peers and len(failing) < 2:
            failing.add(seen.question)
        return Reply("Pass.") if seen.peers and seen.question in failing else seen.belief()

    measure(fails_twice, limit=25, report=True)
    assert "plain, among peers: 2 of 25 trials gave no answer" in report_of(tmp_path / "run")


def test_cut_prompts_are_a_warning_and_not_only_a_footnote(measure, tmp_path, monkeypatch):
    monkeypatch.setattr(Scripted, "notes", lambda self: [PROMPT_CUT])
    measure(stubborn, limit=3, report=True)
    assert report_of(tmp_path / "run").count("seems to cut them") == 2
