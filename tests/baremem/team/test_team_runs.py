import json

import pytest

import kairos
from kairos import IncompleteError, KairosError, Reply
from tests.support.cli import kairos_command
from tests.support.crews import Teammate, work, write_tasks
from tests.support.server import ChatServer
from tests.support.stored import manifest_of

WORKERS = ["lead,name=closed", "lead,search=task,top=1,name=reader"]


def run(out, **settings):
    kairos.run(out, protocol="team", report=False, **settings)
    return json.loads((out / "summary.json").read_text())


@pytest.fixture
def team(tmp_path):
    tasks = write_tasks(tmp_path / "tasks.jsonl", 30)

    def play(model=None, **settings):
        usual = {"data": tasks, "worker": WORKERS, "warmup": 6, "dims": 2, "prior_precision": 2, "orders": 1}
        return run(tmp_path / "run", model=model or Teammate(), **usual | settings)

    return play


def solved(summary, verification, budget):
    return {name: each["solved"]["value"] for name, each in summary["verification"][verification][budget].items()}


def test_the_memory_learns_who_suits_which_subtask_and_counts_cannot(team):
    model = Teammate()
    summary = team(model, orders=2)
    alone = solved(summary, "none", "1")
    assert alone["baremem"] > 0.75
    assert max(alone["counts"], alone["random"]) < 0.45
    assert summary["ceiling"]["value"] == 1
    assert set(solved(summary, "gold", "2").values()) == set(solved(summary, "lead", "2").values()) == {1}
    assert summary["routing"]["baremem"]["minus_counts"]["calls"]["high"] < 0
    assert summary["routing"]["baremem"]["solved"]["n"] == 30
    assert [each["right"]["value"] for each in summary["workers"].values()] == [0.5, 0.5]
    assert (summary["check"]["rejects_wrong"]["value"], summary["check"]["rejects_right"]["value"]) == (1, 0)
    # 60 sub-tasks, each with two reports and two checks, however many strategies replay them.
    assert len(model.asked) == len(set(model.asked)) == 240


def test_own_answers_carry_mistakes_into_later_subtasks(team):
    model = Teammate()
    summary = team(model, subtasks="own")
    assert any("Where was nobody born?" in text for text in model.asked)
    chance = summary["verification"]["none"]["1"]["random"]
    assert chance["final_answer"] == chance["solved"]
    assert chance["solved"]["value"] < 0.5
    assert summary["routing"]["random"]["solved"]["value"] == 1


def test_the_lead_splits_tasks_and_an_unusable_plan_is_reported(team, tmp_path):
    summary = team(subtasks="lead")
    assert summary["routing"]["baremem"]["solved"]["value"] == pytest.approx(29 / 30)
    assert any("no usable plan for 1 " in note for note in manifest_of(tmp_path / "run")["notes"])


def test_a_pending_report_stops_the_run_and_nothing_is_asked_twice(team):
    flaky = Teammate(lambda text: Reply("", "pending") if "person7 born" in text else work(text))
    with pytest.raises(IncompleteError):
        team(flaky)
    mended = Teammate()
    assert team(mended)["ceiling"]["value"] == 1
    assert len(set(flaky.asked) & set(mended.asked)) == 1
    again = Teammate()
    team(again)
    assert again.asked == []


def test_a_cut_off_report_solves_nothing_and_a_missing_verdict_accepts(team):
    def reply(text):
        if "ran out of room" in text:
            return Reply("Well,", "truncated")
        return "Hmm." if "Report:" in text else Reply(work(text), "truncated" if "Passage" in text else "ok")

    summary = team(Teammate(reply), subtasks="own")
    assert summary["ceiling"]["value"] == 0
    assert summary["workers"]["reader"]["no_answer"]["value"] == summary["check"]["no_verdict"]["value"] == 1


def test_routing_turns_away_from_a_worker_whose_requests_always_fail(team):
    summary = team(Teammate(lambda text: Reply("", "failed") if "Passage" in text else work(text)), verify="none")
    last_steps = {name: each["final_answer"]["value"] for name, each in summary["routing"].items()}
    assert min(last_steps["baremem"], last_steps["counts"]) > 0.8


def test_a_mistyped_worker_is_refused_before_anyone_works(team, tmp_path):
    model = Teammate()
    with pytest.raises(KairosError, match="no folder"):
        team(model, worker=[*WORKERS, str(tmp_path / "missing")])
    assert model.asked == []
    assert team(model)["ceiling"]["value"] == 1


def test_served_workers_are_paid_once_across_runs_and_the_report_is_written(tmp_path):
    tasks = write_tasks(tmp_path / "tasks.jsonl", 6)
    with ChatServer(answer=lambda body, rng: work(body["messages"][-1]["content"])) as server:
        flags = ["--model", "openai:test", "--base-url", server.url, "--data", tasks, "--verify", "gold"]
        flags += ["--worker", "openai:test", "--worker", "openai:test,search=corpus,top=1,name=<b>"]
        flags += ["--no-cache", "--store", tmp_path / "store"]
        code, printed = kairos_command("baremem", "team", *flags, "--out", tmp_path / "first")
        paid = len(server.requests)
        assert kairos_command("baremem", "team", *flags, "--out", tmp_path / "second", "--dry-run")[0] == 0
        settings = manifest_of(tmp_path / "first")["settings"]
        run(tmp_path / "second", **settings | {"budget": 1}, base_url=[server.url], cache=False)
    assert (code, paid, len(server.requests)) == (0, 24, 24)
    assert "reads the words" in printed
    page = (tmp_path / "first/report.html").read_text()
    assert "&lt;b&gt;" in page
    assert "As the budget grows" in page


def test_questions_without_subtasks_are_refused(tmp_path, questions):
    with pytest.raises(KairosError, match="has no sub-tasks"):
        run(tmp_path / "run", model=Teammate(), data=questions, limit=2)


def test_in_the_simulation_the_memory_gains_only_where_skill_depends_on_the_kind(tmp_path):
    by_kind, uniform = (
        run(tmp_path / skills, model="simulated", skills=skills, limit=400, verify="none", seed=100)
        for skills in ("by-kind", "uniform")
    )
    assert by_kind["simulated"]
    assert by_kind["routing"]["baremem"]["minus_counts"]["solved"]["low"] > 0
    lead = uniform["routing"]["baremem"]["minus_counts"]["solved"]
    assert lead["low"] < 0 < lead["high"]
    assert uniform["routing"]["baremem"]["minus_random"]["solved"]["low"] > 0


def test_exploring_keeps_the_memory_from_settling_on_a_poor_worker(tmp_path):
    usual = {"model": "simulated", "skills": "uniform", "limit": 400, "verify": "none"}
    greedy, exploring = run(tmp_path / "greedy", **usual, explore=0), run(tmp_path / "default", **usual)
    # A greedy memory settles on one in some orders only, which shows as a wide interval.
    assert greedy["routing"]["baremem"]["minus_counts"]["solved"]["low"] < -0.1
    lead = exploring["routing"]["baremem"]["minus_counts"]["solved"]
    assert -0.05 < lead["low"] < 0 < lead["high"]


def test_the_simulation_repeats_and_resumes(tmp_path):
    first, resumed, other = (run(tmp_path / name, model="simulated", limit=15, subtasks="own") for name in "aab")
    assert first == resumed == other
    assert set(first["routing"]) == {"baremem", "counts", "random"}


def test_the_simulated_model_refuses_real_work(tmp_path, questions):
    with pytest.raises(KairosError, match="--worker needs a real --model"):
        run(tmp_path / "team", model="simulated", worker=WORKERS)
    with pytest.raises(KairosError, match="simulated"):
        kairos.run(tmp_path / "grid", model="simulated", data=questions, limit=2)
