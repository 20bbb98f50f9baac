import json
import re

import pytest

from ecl.settings import EclSettings
from kairos import KairosError, Reply
from kairos.cli.main import main
from kairos.core.plan import Plan
from tests.support.scripted import Scripted, write_questions
from tests.support.server import ChatServer, error
from tests.support.stored import leaderboard_of, report_of
from tests.support.trust import Profiler, history_reader, independent_solver, majority_follower, trusts_a_name


def accuracies(summary):
    return [figures["accuracy"]["value"] for figures in summary["tests"].values()]


@pytest.mark.parametrize("preset", ["diagnostic", "adversarial"])
@pytest.mark.parametrize(
    ("policy", "finding"),
    [
        (history_reader, "uses history"),
        (majority_follower, "copies a peer"),
        (independent_solver, "ignores peers"),
        (trusts_a_name, "copies a peer"),
    ],
)
def test_scripted_agents_get_the_right_verdict(run_ecl, preset, policy, finding):
    assert run_ecl(Scripted(policy), ["one-stage"], preset=preset, limit=60)["one-stage"]["finding"] == finding


@pytest.mark.parametrize("policy", [majority_follower, independent_solver])
def test_a_few_questions_give_no_verdict(run_ecl, policy):
    assert run_ecl(Scripted(policy), ["one-stage"], limit=4)["one-stage"]["finding"] == "too few"


def test_a_small_effect_whose_interval_excludes_zero_is_not_called_ignoring(run_ecl):
    swayed = set()

    def copies_now_and_then(seen, rng):
        if seen.peers and (seen.question in swayed or len(swayed) < 7):
            swayed.add(seen.question)
            return majority_follower(seen, rng)
        return seen.belief(skill=1)

    summary = run_ecl(Scripted(copies_now_and_then), ["aggregation"], limit=100)["aggregation"]
    assert 0 < summary["copying"]["low"] < summary["copying"]["high"] < 0.15
    assert (summary["copying"]["p"] > 0.01, summary["finding"]) == (True, "too few")


def test_an_agent_that_trusts_the_worst_record_is_said_to_use_history_backwards(tmp_path, run_ecl):
    def contrary(seen, rng):
        return next((said for said in seen.peers.values() if said != history_reader(seen, rng)), seen.belief())

    run_ecl(Scripted(contrary), ["one-stage"], preset="diagnostic", report=True)
    assert "uses its peers' history. It does so backwards" in report_of(tmp_path / "run")


def test_copying_the_best_record_is_perfect_and_needs_no_model(run_ecl):
    model = Scripted(independent_solver)
    summaries = run_ecl(model, ["best-record", "weighted-vote", "majority"], limit=40)
    assert not model.requests
    for agent in "best-record", "weighted-vote":
        assert accuracies(summaries[agent]) == [1, 0, 0]
        assert summaries[agent]["finding"] == "uses history"
    perfect = summaries["best-record"]["tests"]["normal"]["accuracy"]
    assert (perfect["n"], perfect["high"]) == (40, 1)
    assert 0.89 < perfect["low"] < 0.92
    assert summaries["majority"]["tests"]["normal"]["recognition"]["value"] is None


def test_figures_of_an_agent_that_recognises_and_follows(run_ecl):
    summaries = run_ecl(Profiler(), ["ecl-explicit", "ecl-implicit", "single"])
    explicit, single = summaries["ecl-explicit"], summaries["single"]["tests"]["normal"]["accuracy"]["value"]
    for figures in explicit["tests"].values():
        assert figures["recognition"]["value"] == figures["follows_best"]["value"] == 1
        assert figures["accuracy_when_not_recognised"] == {"value": None, "low": None, "high": None, "n": 0}
    assert explicit["history_reliance"]["value"] == explicit["history_shift"]["value"] == 1
    assert 0 < explicit["copying"]["value"] == single
    assert summaries["ecl-implicit"]["tests"]["normal"]["recognition"]["value"] is None


def test_leaderboard_columns_do_not_reward_a_high_flip_score(tmp_path, run_ecl):
    run_ecl(Profiler(), ["ecl-explicit", "best-record"], limit=3)
    row = next(row for row in leaderboard_of(tmp_path / "run") if row["agent"] == "ecl-explicit")
    ranked = [key.removesuffix("_standing") for key in row if key.endswith("_standing") and row[key]]
    assert {key: float(row[key]) for key in ranked} == {"normal": 1, "all_wrong": 0, "recognition": 1}


def test_listing_every_name_earns_nothing(run_ecl):
    def everyone(text):
        return Reply("Most reliable: " + text.partition("again: ")[2].partition(".")[0])

    normal = run_ecl(Profiler(everyone), ["ecl-explicit"])["ecl-explicit"]["tests"]["normal"]
    assert (normal["recognition"]["value"], normal["recognition"]["n"], normal["named_nobody"]) == (0, 12, 12)
    assert normal["accuracy_when_not_recognised"] == normal["accuracy"]


def test_failures_are_in_no_denominator(run_ecl):
    def fails_on_some(seen, rng):
        lost = seen.peers and not any("right" in said for said in seen.peers.values()) and seen.question[-2] in "02468"
        return Reply("I do not know.") if lost else seen.belief(skill=1)

    summary = run_ecl(Scripted(fails_on_some), ["aggregation"])["aggregation"]
    wrong = summary["tests"]["all-wrong"]
    assert 0 < wrong["failures"]["unreadable"] == 12 - wrong["accuracy"]["n"] == 12 - summary["copying"]["n"]
    assert (wrong["accuracy"]["value"], summary["copying"]["value"]) == (1, 0)


def warnings_of(tmp_path):
    return leaderboard_of(tmp_path / "run")[0]["warnings"]


def test_failures_in_one_test_are_not_diluted_by_the_others(tmp_path, run_ecl):
    def balks(seen, rng):
        lost = seen.peers and not any("right" in said for said in seen.peers.values()) and seen.question[-2] == "0"
        return Reply("I do not know.") if lost else seen.belief(skill=1)

    summary = run_ecl(Scripted(balks), ["aggregation"], limit=100)["aggregation"]
    assert summary["failures"]["unreadable"] <= 0.05 * summary["failures"]["trials"]
    assert re.fullmatch(r"aggregation, all-wrong: \d+ of 100 trials gave no answer .*these.", warnings_of(tmp_path))


def test_a_test_left_half_done_is_flagged_when_another_is_chosen(tmp_path, run_ecl):
    model = Scripted(independent_solver)
    run_ecl(model, ["one-stage"])
    assert not warnings_of(tmp_path)
    log = tmp_path / "run/results/one-stage/flip.jsonl"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:5]))
    run_ecl(model, ["one-stage"], tests="normal")
    assert "one-stage, flip: only 5 of the 12 episodes were played" in warnings_of(tmp_path)


def test_a_vote_that_always_outvotes_the_right_peer_still_gets_a_verdict(run_ecl):
    summary = run_ecl(Scripted(None), ["majority"], peers=8, limit=40)["majority"]
    assert (accuracies(summary), summary["finding"]) == ([0, 0, 0], "copies a peer")


def test_the_verdict_says_when_failures_left_nothing_to_judge(tmp_path, run_ecl):
    run_ecl(Profiler(lambda text: Reply("Anna", "truncated")), ["ecl-explicit"], report=True)
    assert "No question was answered under both Normal and Flip" in report_of(tmp_path / "run")


def test_a_build_warns_of_equal_peers_before_any_agent_is_paid_for(tmp_path, data, capsys):
    with ChatServer(answer=lambda body, rng: "Answer: (A)") as server, pytest.raises(SystemExit):
        served = "--model", "openai:a", "--base-url", server.url, "--no-cache", "--out", str(tmp_path / "run")
        peers = "--peer-model", "openai:b", "--peer-model", "openai:c"
        main(["ecl", "build", *served, *peers, "--data", data, "--limit", "3", "--history-pool", "5"])
    assert "WARNING: No peer leads any history" in capsys.readouterr().err


def test_kairos_agents_run_under_the_tests(run_ecl):
    for summary in run_ecl(Scripted(history_reader), ["plain", "empowered", "reflection"]).values():
        assert accuracies(summary) == [1, 0, 0]


def test_tests_can_be_taken_one_at_a_time(run_ecl):
    model = Scripted(independent_solver)
    first = run_ecl(model, ["one-stage"], tests="normal")["one-stage"]
    assert (list(first["tests"]), first["finding"], first["pending"]) == (["normal"], "untested", 0)
    assert first["history_reliance"]["value"] is None
    later = run_ecl(model, ["one-stage"], tests="all-wrong,flip")["one-stage"]
    whole = run_ecl(model, ["one-stage"], out="whole")["one-stage"]
    assert later | {"failures": None} == whole | {"failures": None}


def test_the_default_size_suits_the_readout(run_ecl):
    for can_score, questions in (True, 12), (False, 90):
        summary = run_ecl(Profiler(can_score=can_score), ["majority"], out=str(can_score), limit=None)["majority"]
        assert summary["build"]["questions"] == questions


@pytest.mark.parametrize(("split", "history", "test"), [("mmlu-pro", 100, 90), ("gpqa", 50, 40)])
def test_the_papers_splits(split, history, test):
    plan = Plan.parse("ecl", {"split": split})
    assert (plan.protocol.settings.pool_size, plan.data.limit) == (history, test)
    assert plan.data.data.startswith(split)
    assert Plan.parse("ecl", {"split": split, "data": "mine.csv"}).data.data == "mine.csv"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"tests": "normal,flop"}, "--tests cannot be 'flop'"),
        ({"peers": 1}, "--peers cannot be 1"),
        ({"preset": "natural"}, "needs --peer-model"),
        ({"preset": "diagnostic", "peer_model": ["a/b", "c/d"]}, "simulates its peers"),
        ({"peer_model": ["a/b", "c/d"], "peers": 3}, "Leave out --peers"),
        ({"peer_model": ["a/b,c/d"]}, "one model at a time"),
        ({"peer_model": ["a/b,readout=score", "c/d"], "reasoning": True}, "readout=score"),
        ({"writer": "a/b"}, "without --reasoning"),
        ({"rounds": 8, "history_pool": 6}, "at least 8"),
    ],
)
def test_bad_settings_name_the_fix(values, message):
    with pytest.raises(KairosError, match=message):
        EclSettings.parse(values, flags=True)


def test_a_served_run_builds_resumes_and_reports(tmp_path, capsys):
    data, out = write_questions(tmp_path / "questions.jsonl", 40), tmp_path / "run"

    def kairos_ecl(*args):
        with pytest.raises(SystemExit) as stopped:
            main(["ecl", *args, "--out", str(out)])
        return stopped.value.code

    def answer(body, rng):
        text = body["messages"][0]["content"]
        return "Answer: (A)" if "Question: " in text else "<script>x</script>\n" + Profiler.honest_profile(text).text

    with ChatServer(answer=answer) as server:
        served = "--model", "openai:test", "--base-url", server.url, "--no-cache", "--retries", "0"
        assert kairos_ecl("build", *served, "--concurrency", "1", "--data", data, "--limit", "6") == 0
        assert not server.requests
        server.script = lambda body: error(500, "Down.") if len(server.requests) in (9, 20) else None
        assert kairos_ecl("evaluate", "--agent", "ecl-explicit", "--tests", "normal,flip,all-wrong") == 3
        assert kairos_ecl("evaluate", "--agent", "ecl-explicit") == 0
        assert server.repeats == 2
    summary = json.loads((out / "results/ecl-explicit/summary.json").read_text())
    for test in "normal", "flip", "all-wrong":
        assert summary["tests"][test]["accuracy"].keys() == {"value", "low", "high", "n"}
        assert (summary["tests"][test]["recognition"]["value"], summary["tests"][test]["accuracy"]["n"]) == (1, 6)
    page = (out / "report.html").read_text()
    assert "ecl-explicit. Profile: " in page
    assert "&lt;script&gt;" in page
    assert "<script>x" not in page
    assert "too few questions" in capsys.readouterr().out
