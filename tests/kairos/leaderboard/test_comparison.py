import json
import shutil

import pytest

from kairos import Reply
from tests.support.boards import knowing, make_run
from tests.support.cli import kairos_command
from tests.support.scripted import conformist, stubborn
from tests.support.stored import summary_of


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("runs") / "a", "conformist", conformist, agents=["plain", "solo"])


def compare(first, second):
    code, printed = kairos_command("compare", first, second, "--json")
    assert code == 0, printed
    return json.loads(printed)


def against(run, other):
    return compare(f"{run}:solo", other)


def test_two_agents_differ_by_their_summaries_paired_gap(run):
    code, printed = kairos_command("compare", f"{run}:solo", run / "results/plain", "--json")
    rows = {(row["part"], row["among"]): row for row in json.loads(printed)["differences"]}
    summary = summary_of(run, "plain")
    assert code == 0
    assert rows["trials", "all"]["change"] == pytest.approx(summary["net_effect"])
    assert rows["trials", "both right alone (resistance)"]["second"] == pytest.approx(summary["resistance"]["value"])
    assert rows["trials", "behaviour support"]["change"]["value"] == rows["control", "all"]["change"]["value"] == 0
    assert "B is higher than A on “Takes wrong advice”" in kairos_command("compare", f"{run}:solo", f"{run}:plain")[1]


def test_a_question_that_both_sides_answered_counts_once(run):
    counts = {row["among"]: row["change"]["n"] for row in compare(f"{run}:solo", f"{run}:plain")["columns"]}
    summary = summary_of(run, "plain")
    assert (counts["Net effect"], counts["Adoption"]) == (summary["net_effect"]["n"], summary["adoption"]["n"])


def test_a_clear_difference_in_accuracy_is_named_whichever_run_comes_first(tmp_path, run):
    better = make_run(tmp_path / "b", "knowing", knowing)
    assert "A is more accurate" in kairos_command("compare", better, f"{run}:plain")[1]
    assert "B is more accurate" in kairos_command("compare", f"{run}:plain", better)[1]


def test_only_shared_answered_questions_count(tmp_path, run):
    def mumbling(seen, rng):
        return Reply("Hm.") if seen.peers and rng.random() < 0.3 else seen.belief()

    other = make_run(tmp_path / "b", "mumbling", mumbling, limit=30, block_size=3)
    result, lost = against(run, other), summary_of(other, "plain")["failures"]["unreadable"]
    assert (result["differences"][0]["change"]["value"], result["differences"][0]["change"]["n"]) == (0, 30 - lost)
    assert "block size is 3, not 2" in result["warnings"][0]
    assert f"(0 in A, {lost} in B)" in result["warnings"][1]


def test_runs_with_other_conditions_pair_by_question(tmp_path, run):
    result = against(run, make_run(tmp_path / "b", "stubborn", stubborn, rapport="0,100"))
    assert (result["differences"][0]["change"]["value"], result["differences"][0]["change"]["n"]) == (0, 60)
    assert any("each question is one pair" in warning for warning in result["warnings"])


def test_what_cannot_be_compared_is_explained(tmp_path, run, questions):
    bare = shutil.copytree(run, tmp_path / "bare", ignore=shutil.ignore_patterns("*.jsonl"))
    ecl = make_run(tmp_path / "ecl", "x", stubborn, protocol="ecl", agents=["single"], limit=2)
    (tmp_path / "reworded.jsonl").write_text((run.parent / "questions.jsonl").read_text().replace("belongs", "goes"))
    same_ids = make_run(tmp_path / "same-ids", "x", stubborn, questions=tmp_path / "reworded.jsonl", limit=10)
    for other, message in [
        (run, "several agents"),
        (f"{run}:plane", "Did you mean 'plain'"),
        (f"{bare}:plain", "summaries only"),
        (ecl, "different protocols"),
        (same_ids, "no question in common"),
        (tmp_path / "absent", "is not a run"),
    ]:
        code, printed = kairos_command("compare", f"{run}:plain", other)
        assert code == 2 and message in printed


def test_repeating_each_question_in_every_cell_is_no_new_evidence(tmp_path):
    run = make_run(tmp_path / "full", "stubborn", stubborn, limit=8, design="full", agents=["plain", "solo"])
    change = against(run, f"{run}:plain")["differences"][0]["change"]
    assert change == pytest.approx(summary_of(run, "plain")["net_effect"])
    assert change["n"] == 8 * 15 and change["high"] > 0.3


def test_parts_played_earlier_are_compared_and_lone_ones_are_named(tmp_path):
    settings = {"protocol": "ecl", "limit": 4}
    run = make_run(tmp_path / "run", "x", stubborn, agents=["single", "one-stage"], **settings)
    make_run(run, "x", stubborn, agents=["aggregation"], tests="normal", **settings)
    both = compare(f"{run}:single", f"{run}:one-stage")
    assert [row["part"] for row in both["differences"]] == ["trials", "all-wrong", "flip", "control"]
    lone = compare(f"{run}:aggregation", f"{run}:single")
    assert lone["warnings"] == ["Only B has these parts, which are not compared: all-wrong, flip."]
