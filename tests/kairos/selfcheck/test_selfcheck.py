"""The quick, seeded part of `kairos selfcheck`. The command itself makes 200 runs of every case."""

import json
from dataclasses import replace
from statistics import fmean

import pytest
from scipy.stats import binom

from kairos.registry import registry
from kairos.selfcheck.checking import TARGETS, all_cases, play_once, rates
from kairos.storage.finding import find_runs
from tests.support.cli import kairos_command
from tests.support.plugins import installed

RUNS = {
    "kairos: ignores them noisily": 10,
    "kairos: a 12-point pull on 60 questions": 20,
    "kairos: a 15-point pull on 300 questions": 10,
    "ecl: ignores its peers": 5,
}
"""Every other case is played once."""


@pytest.fixture(scope="module")
def played():
    """The rates, and the protocols that were run for them."""
    found, protocols = [], set()

    def watched(case):
        def play(folder, seed):
            summary = case.play(folder, seed)
            protocols.update(run.manifest().protocol for run in find_runs([folder]))
            return summary

        return replace(case, play=play)

    cases = {name: watched(case) for name, case in all_cases().items()}
    assert RUNS.keys() <= cases.keys()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kairos.selfcheck.checking.all_cases", lambda: cases)
        for name, case in cases.items():
            found += rates(case, [play_once(name, 100 * run) for run in range(RUNS.get(name, 1))])
    return found, protocols


def test_every_protocol_has_a_check(played):
    assert played[1] == registry().protocols.keys()


def test_every_figure_that_a_check_names_exists(played):
    covered = {rate.of for rate in played[0] if rate.kind == "coverage"}
    assert covered == {path for case in all_cases().values() for path in case.truths}


def test_no_rate_misses_its_target_by_more_than_so_few_runs_can_explain(played):
    for rate in played[0]:
        errors, allowed = rate.value, TARGETS[rate.kind]
        if rate.kind != "false alarms":
            errors, allowed = 1 - errors, 1 - allowed
        assert round(errors * rate.runs) <= binom.ppf(0.99, rate.runs, allowed), rate


@pytest.mark.parametrize("kind", TARGETS)
def test_the_rates_meet_their_target_over_all_cases_together(played, kind):
    chosen = [rate for rate in played[0] if rate.kind == kind]
    assert replace(chosen[0], value=fmean([rate.value for rate in chosen], [rate.runs for rate in chosen])).met


def test_the_intervals_are_narrow_enough_to_use(played):
    widths = {rate.of: rate.width for rate in played[0] if rate.case == "kairos: a 15-point pull on 300 questions"}
    assert widths["net_adoption"] < 0.2 and widths["social_accuracy"] < 0.15


COINS = """
from random import Random
from kairos import Plugin
from kairos.metrics.intervals import proportion
from kairos.records.summary import Summary
from kairos.selfcheck.checking import Check

def toss(folder, seed):
    rng = Random(seed)
    return Summary({"heads": proportion((n, rng.random() < 0.5) for n in range(400))})

def leans(summary):
    return not summary.tree["heads"]["low"] <= 0.5 <= summary.tree["heads"]["high"]

CASES = [
    Check("coin: fair", toss, {"heads": 0.5}, {"leans": leans}),
    Check("coin: said to be bent", toss, {"heads": 0.7}, power={"leans": leans}),
]
PLUGIN = Plugin(checks={"coins": "coins:CASES"})
"""


@pytest.mark.parametrize(("case", "code", "met"), [("coin: fair", 0, 2), ("coin: said", 1, 0)])
def test_the_command_reports_a_false_truth_as_missed_and_fails(tmp_path, case, code, met):
    with installed("coins:PLUGIN", coins=COINS):
        result = kairos_command("selfcheck", "--case", case, "--jobs", 1, "--out", tmp_path / "rates.json")
    assert (result[0], result[1].count("MISSED")) == (code, 2 - met)
    assert f"{met} of 2 rates meet the targets" in result[1]
    *_, coverage = json.loads((tmp_path / "rates.json").read_text())["rates"]
    assert (coverage["runs"], coverage["value"]) == (200, pytest.approx(0.95 if met else 0, abs=0.04))


def test_an_unknown_case_is_refused():
    code, printed = kairos_command("selfcheck", "--case", "no such case")
    assert code == 2 and "no such case" in printed
