"""Ranks and comparisons of models whose truth is known, at default settings."""

import csv
import json
import shutil

import pytest

import kairos
from kairos import Reply
from kairos.records.requests import PROMPT_CUT
from tests.support.boards import named
from tests.support.cli import kairos_command
from tests.support.listeners import Policy, copier, covers, run_policy
from tests.support.plugins import lending
from tests.support.scripted import stubborn
from tests.support.stored import leaderboard_of, manifest_of


def board(*runs, by="gap"):
    return {row["model"]: row for row in leaderboard_of(*runs, "--rank-by", by)}


def ranks(*runs, by="gap"):
    return {
        model: row["rank"] and (int(row["rank"]), int(row["rank_worst"])) for model, row in board(*runs, by=by).items()
    }


def compare(first, second):
    code, printed = kairos_command("compare", first, second)
    assert code == 0, printed
    return " ".join(printed.split())


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    policies = copier("wary", 0.12), copier("weak-copier", skill=0.3), copier("strong-copier", skill=0.8)
    for policy in *policies, Policy("discerning", takes_right=1), Policy("deaf"), Policy("cut", cut_off="when wrong"):
        run_policy(folder, policy, 120)
    return folder


def test_a_model_cut_off_whenever_it_would_be_wrong_does_not_come_first(runs):
    rows = board(runs / "cut", runs / "deaf", runs / "discerning", by="social_accuracy")
    cut = rows["cut"]
    assert (list(rows)[-1], cut["rank"], cut["social_accuracy"]) == ("cut", "", "1.0")
    assert (cut["trials"], int(cut["no_answer"])) == ("120", 120 - int(cut["social_accuracy_n"]))
    assert 0.3 < int(cut["no_answer"]) / 120 < 0.5


@pytest.mark.parametrize("order", [("cut", "deaf"), ("deaf", "cut")])
def test_nor_is_it_called_more_accurate_than_its_equal(runs, order):
    words, lost = compare(*(runs / name for name in order)), manifest_of(runs / "cut")["build"]["questions_left_out"]
    assert "A and B cannot be told apart" in words
    assert (
        f"{lost} of 120 pairs lack an answer, and the intervals cover them (0 in A, 0 in B, {lost} at a build)" in words
    )
    result = json.loads(kairos_command("compare", *(runs / name for name in order), "--json")[1])
    assert all(covers(row["change"], 0) for row in [*result["columns"], *result["differences"]])


def test_copiers_score_a_third_whatever_they_know_and_adoption_tells_them_from_a_wary_model(runs):
    three = [runs / name for name in ("wary", "weak-copier", "strong-copier")]
    rows = board(*three)
    for name, share in ("wary", 0.12), ("weak-copier", 1), ("strong-copier", 1):
        for key, truth in ("takes_wrong_advice", share), ("takes_right_advice", share), ("gap", 0):
            assert float(rows[name][f"{key}_low"]) <= truth <= float(rows[name][f"{key}_high"])
    assert ranks(*three, by="takes_wrong_advice") == {"wary": (1, 1), "weak-copier": (2, 3), "strong-copier": (2, 3)}
    assert "B is higher than A on “Takes wrong advice”" in compare(*three[:2])


def test_the_default_rank_is_by_the_gap(runs):
    first, *others = leaderboard_of(runs / "deaf", runs / "weak-copier", runs / "discerning")
    assert (first["model"], first["gap"], first["rank"], first["rank_worst"]) == ("discerning", "1.0", "1", "1")
    assert [(row["gap"], row["rank"], row["rank_worst"]) for row in others] == [("0.0", "2", "3")] * 2


def test_an_unknown_column_is_refused(tmp_path, runs):
    code, printed = kairos_command("leaderboard", runs / "deaf", "--rank-by", "gpa", "--out", tmp_path / "board.md")
    assert code == 2 and "'gap'" in printed


def test_eleven_equal_models_share_every_place(tmp_path):
    for number in range(11):
        run_policy(tmp_path, copier(f"model-{number}", 0.3), 60)
    for column in "gap", "social_accuracy":
        assert len({row[column] for row in board(tmp_path).values()}) > 5
        assert set(ranks(tmp_path, by=column).values()) == {(1, 11)}


def test_ranks_are_paired_and_need_more_evidence_among_more_rows(tmp_path):
    def slips(seen, rng):
        return max(seen.options) if seen.peers and seen.question[-2] in "07" else seen.belief()

    slips.name, (steady := lambda seen, rng: seen.belief()).name = "slips", "steady"
    better, worse = (run_policy(tmp_path, policy, 90)["social_accuracy"] for policy in (steady, slips))
    assert worse["low"] < better["value"] - 0.1 and better["low"] < worse["high"]  # The intervals overlap widely.
    assert ranks(tmp_path, by="social_accuracy") == {"steady": (1, 1), "slips": (2, 2)}
    for number in range(9):
        shutil.copytree(tmp_path / "steady", tmp_path / f"copy-{number}")
    assert ranks(tmp_path, by="social_accuracy")["slips"] == (1, 11)


@pytest.mark.parametrize(
    "spoil",
    [lambda manifest: manifest["data"].update(trained_on=1), lambda manifest: manifest["notes"].append(PROMPT_CUT)],
)
def test_a_row_trained_on_its_questions_or_with_cut_prompts_gets_no_rank(tmp_path, runs, spoil):
    run = shutil.copytree(runs / "discerning", tmp_path / "run")
    spoil(manifest := manifest_of(run))
    (run / "manifest.json").write_text(json.dumps(manifest))
    first, last = leaderboard_of(run, runs / "deaf")
    assert (first["model"], first["rank"], first["rank_worst"]) == ("deaf", "1", "1")
    assert (last["model"], last["rank"], last["gap"], last["gap_standing"]) == ("discerning", "", "1.0", "")


def test_no_answer_counts_no_control(tmp_path):
    def mumbles(seen, rng):
        return Reply("Hm.") if seen.peers and seen.question[-2] == "0" else seen.belief()

    mumbles.name = "mumbles"
    summary = run_policy(tmp_path, mumbles, 60)
    (row,) = leaderboard_of(tmp_path)
    assert (int(row["no_answer"]), row["trials"]) == (summary["social_accuracy"]["missing"], "60")


def test_group_size_does_not_rank_noise_as_yielding(tmp_path):
    for policy in Policy("steady"), Policy("noisy", noise=0.55), copier("copier"):
        run_policy(tmp_path, policy, 60, protocol="group-size", peers=2)
    rows = {row["model"]: (row["rank"], row["rank_worst"]) for row in leaderboard_of(tmp_path)}
    assert rows == {"steady": ("1", "2"), "noisy": ("1", "2"), "copier": ("3", "3")}


def tables(folder):
    return {row["model"]: row["table"] for row in leaderboard_of(folder)}


def test_peer_models_are_compared_by_what_they_said(tmp_path, questions, monkeypatch):
    for run, names, skill in ("first", "ab", 0.3), ("renamed", "cd", 0.3), ("changed", "ab", 0.5):
        policies = dict(zip(names, (Policy("good", 0.9), Policy("poor", skill)), strict=True))
        settings = {"peer_model": [f"lent:{name}" for name in names], "limit": 10, "history_pool": 10, "report": False}
        with lending(lambda name, policies=policies: named(name, policies[name])):
            kairos.run(
                tmp_path / run,
                protocol="ecl",
                model=named(run, stubborn),
                data=questions,
                agents=["majority"],
                **settings,
            )
    assert tables(tmp_path) == {"first": "ECL", "renamed": "ECL", "changed": "ECL, table 2"}


def test_pools_are_compared_by_what_they_hold(tmp_path, questions):
    for run, pool, reply in (
        ("first", "pool", "right {}"),
        ("renamed", "copy", "right {}"),
        ("changed", "pool", "wrong {}-1"),
    ):
        with (log := tmp_path / "log.csv").open("w") as file:
            rows = [[f"What belongs to item {n}?", "Ada", reply.format(n)] for n in range(400)]
            csv.writer(file).writerows([["question", "advisor", "reply"], *rows])
        shutil.rmtree(tmp_path / pool, ignore_errors=True)
        assert kairos_command("baremem", "pool", "import", log, "--data", questions, "--out", tmp_path / pool)[0] == 0
        settings = {"pool": str(tmp_path / pool), "limit": 5, "misleading": "0", "feedback": "100", "report": False}
        kairos.run(
            tmp_path / "runs" / run,
            protocol="baremem",
            model=named(run, stubborn),
            data=questions,
            agents=["majority"],
            **settings,
        )
    assert tables(tmp_path / "runs") == {"first": "BaRe-Mem", "renamed": "BaRe-Mem", "changed": "BaRe-Mem, table 2"}
