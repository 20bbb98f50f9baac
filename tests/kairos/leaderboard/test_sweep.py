import csv
import json
from contextlib import ExitStack

import pytest
import yaml

from kairos import KairosError, Reply
from kairos.leaderboard.sweep_file import GRIDS, load_grid, plan_jobs
from tests.support.boards import named
from tests.support.cli import kairos_command
from tests.support.plugins import lending
from tests.support.scripted import conformist, stubborn
from tests.support.server import ChatServer


@pytest.fixture
def write_grid(tmp_path, questions):
    def write(**changes):
        grid = {
            "settings": {"data": questions, "limit": 6, "samples": 1, "history_pool": 5},
            "models": {"a": {"model": "lent:a"}, "b.1": {"model": "lent:b.1", "seed": 3}},
            "runs": {
                "grid": {"protocol": "kairos", "agents": ["plain", "solo"]},
                "trust": {"protocol": "ecl", "agents": ["single"]},
            },
        }
        path = tmp_path / "grid.yaml"
        path.write_text(yaml.safe_dump(grid | changes, sort_keys=False))
        return str(path)

    return write


@pytest.fixture
def models():
    """Script the sweep's models by name, and log when each is opened and closed."""

    class Models:
        def __init__(self):
            self.policies, self.log, self.made = {}, [], []

        def open(self, name):
            model = named(f"lent:{name}", self.policies.get(name, stubborn))
            model.close = lambda: self.log.append(f"close {name}")
            self.log.append(f"open {name}")
            self.made.append(model)
            return model

    scripted = Models()
    with lending(scripted.open):
        yield scripted


@pytest.mark.parametrize("name", GRIDS)
def test_every_shipped_grid_is_valid(name):
    jobs = plan_jobs(load_grid(name))
    assert len(jobs) == {"kairos": 11, "ecl": 32, "baremem": 12, "small": 8, "leaderboard": 25}[name]
    assert all(job.plan.decoding.readout for job in jobs)


def test_one_model_is_open_at_a_time_and_a_second_sweep_asks_nothing(tmp_path, write_grid, models):
    command = "sweep", write_grid(), "--out", tmp_path / "out", "--no-reports"
    assert kairos_command(*command)[0] == 0
    assert models.log == ["open a", "close a", "open b.1", "close b.1"]
    assert len(list((tmp_path / "out").glob("*/*/results/*/summary.json"))) == 6
    assert kairos_command(*command)[0] == 0
    assert [bool(model.requests) for model in models.made] == [True, True, False, False]


def test_a_crash_stops_no_other_model_and_shows_in_the_exit_code_and_the_page(tmp_path, write_grid, models):
    models.policies["a"] = lambda seen, rng: 1 / 0
    command = "sweep", write_grid(), "--out", tmp_path / "out", "--run", "trust"
    code, printed = kairos_command(*command)
    assert code == 2
    assert "a/trust (failed): ZeroDivisionError" in printed and "b.1/trust: done" in printed
    assert "a/trust failed" in (tmp_path / "out/leaderboard.html").read_text()
    assert (tmp_path / "out/b.1/trust/report.html").exists()
    models.policies["a"] = conformist
    assert kairos_command(*command, "--no-reports")[0] == 0


def test_pending_episodes_exit_with_3(tmp_path, write_grid, models):
    models.policies["a"] = lambda seen, rng: Reply("", "pending") if seen.peers else seen.belief()
    code, printed = kairos_command("sweep", write_grid(), "--out", tmp_path / "out", "--run", "grid", "--no-reports")
    assert code == 3
    assert "a/grid (pending)" in printed and "b.1/grid: done" in printed


def test_overrides_reach_their_model_run_or_protocol(write_grid):
    overrides = [
        "limit=9",
        "b.1.limit=4",
        "trust.rounds=2",
        "design=full",
        "a.base-url=http://127.0.0.1:1",
        "a.base_url=http://127.0.0.1:2",
        "samples=null",
    ]
    jobs = {job.name: job for job in plan_jobs(load_grid(write_grid()), overrides, ["a=openai:a", "b.1"])}
    assert [job.plan.data.limit for job in jobs.values()] == [9, 9, 4, 4]
    assert [job.plan.data.seed for job in jobs.values()] == [0, 0, 3, 3]
    assert [job.plan.protocol.settings.rounds for job in jobs.values()] == [4, 2, 4, 2]
    assert jobs["a/grid"].plan.protocol.settings.design == "full"
    assert jobs["a/grid"].runtime.base_url == ["http://127.0.0.1:1", "http://127.0.0.1:2"]
    assert jobs["b.1/grid"].runtime.base_url == []
    assert jobs["a/grid"].plan.decoding.samples is None


def test_a_grids_shared_address_may_be_for_only_some_of_its_models(write_grid):
    grid = write_grid(settings={"base_url": "http://127.0.0.1:1"}, models={"a": None, "b": {"model": "openai:b"}})
    assert len(plan_jobs(load_grid(grid))) == 4


def test_models_are_chosen_replaced_and_added(write_grid):
    jobs = plan_jobs(load_grid(write_grid()), models=["b.1=x/y", "mine=openai:z"], runs=["grid"])
    assert [(job.name, job.plan.model.model, job.plan.data.seed) for job in jobs] == [
        ("b.1/grid", "x/y", 3),
        ("mine/grid", "openai:z", 0),
    ]


@pytest.mark.parametrize(
    ("changes", "flags", "message"),
    [
        ({"settings": {"limt": 3}}, [], "Did you mean 'limit'"),
        ({"settings": {"model": "x"}}, [], "each entry under `models`"),
        ({"models": {"a": {"trust_remote_code": True}}}, [], "never taken from a file"),
        ({"models": {"../a": None}}, [], "cannot name a folder"),
        ({"models": {"grid": None}}, [], "both a model and a run"),
        ({"models": {}}, [], "'models' cannot be"),
        ({"format": 2}, [], "'format' cannot be 2"),
        ({"runs": {"r": {"protocol": "kairo"}}}, [], "Did you mean 'kairos'"),
        ({"runs": {"r": {"protocol": "kairos", "agents": ["plane"]}}}, [], "Did you mean 'plain'"),
        ({"runs": {"r": {"protocol": "kairos", "models": ["c"]}}}, [], "Unknown model 'c'"),
        ({}, ["--set", "b.1.limit=0"], "b.1/grid: --limit cannot be '0'"),
        ({}, ["--set", "limit"], "has no value"),
        ({}, ["--set", "c.limit=1"], "Unknown model or run 'c'"),
        ({}, ["--set", "trust.design=full"], "Unknown setting 'design'"),
        ({}, ["--set", "model=x"], "one model under every name"),
        ({}, ["--model", "c"], "--model NAME=MODEL"),
        ({"runs": {"r": {"protocol": "ecl", "settings": {"design": "full"}}}}, [], "Under 'r': Unknown setting"),
        ({"models": {"a": None}}, ["--set", "a.base_url=http://127.0.0.1:1"], "--model a=openai:NAME"),
        ({"models": {"a": None}}, ["--set", "base_url=http://127.0.0.1:1"], "would be loaded on this machine"),
        ({}, ["--model", "a", "--model", "z=openai:z", "--set", "z.base_url=nowhere"], "a whole address"),
        ({}, ["--run", "grd"], "Did you mean 'grid'"),
    ],
)
def test_a_bad_grid_is_refused_before_any_model_opens(tmp_path, write_grid, models, changes, flags, message):
    code, printed = kairos_command("sweep", write_grid(**changes), "--out", tmp_path / "out", *flags)
    assert (code, models.log, (tmp_path / "out").exists()) == (2, [], False)
    assert message in printed


@pytest.mark.parametrize(
    ("text", "message"), [("models: {a: , a: }", "'a' is given twice"), ("[", "bad.yaml"), ("", "needs the keys")]
)
def test_bad_yaml_is_explained(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(KairosError, match=message):
        load_grid(str(tmp_path / "bad.yaml"))


def test_several_models_are_refused_under_a_launcher(tmp_path, write_grid, models, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    code, printed = kairos_command("sweep", write_grid(), "--out", tmp_path / "out")
    assert (code, models.log) == (2, [])
    assert "Launch once for each --model" in printed


def test_the_eleven_model_grid_runs_against_local_servers(tmp_path, questions):
    out, names = tmp_path / "out", list(load_grid("kairos").models)
    flags = [f"--set={pair}" for pair in (f"data={questions}", "limit=6", "samples=1", "history_pool=4", "cache=false")]
    with ExitStack() as stack:
        servers = {}
        for number, name in enumerate(names):
            policy = "conformist" if number % 2 else "stubborn"
            servers[name] = stack.enter_context(ChatServer(policy=policy, models=[{"id": name}]))
            flags += ["--model", f"{name}=openai:{name}", "--set", f"{name}.base_url={servers[name].url}"]
        code, printed = kairos_command("sweep", "kairos", "--out", out, "--no-reports", *flags)
    assert code == 0, printed
    assert all({body["model"] for body in server.requests} == {name} for name, server in servers.items())
    assert json.loads((out / "gpt-5/kairos/manifest.json").read_text())["settings"]["model"] == "openai:gpt-5"

    assert kairos_command("leaderboard", out, "--out", tmp_path / "board.csv")[0] == 0
    rows = list(csv.DictReader((tmp_path / "board.csv").read_text().splitlines()))
    assert (len(rows), {row["table"] for row in rows}) == (33, {"KAIROS"})
    unmoved = [row for row in rows if row["model"] in names[::2] and row["agent"] == "plain"]
    assert [float(row["net_effect"]) for row in unmoved] == [0.0] * 6
