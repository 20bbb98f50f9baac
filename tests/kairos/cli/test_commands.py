import json
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from kairos.registry import registry
from kairos.settings import flag
from tests.support.cli import every_command, kairos_command
from tests.support.scripted import write_questions
from tests.support.server import ChatServer

FIXED = "original_accuracy", "social_accuracy", "control_accuracy", "utility", "resistance", "robustness"


def test_build_then_evaluate_write_the_documented_files_without_torch(tmp_path):
    def module(name, *args):
        command = [sys.executable, "-X", "importtime", "-m", name, *args]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        assert " torch\n" not in result.stderr
        return result.stdout

    with ChatServer(policy="conformist") as server:
        module("kairos.build", "--model", "openai:test", "--base-url", server.url, "--limit", "30", "--out", tmp_path)
        printed = module("kairos.evaluate", tmp_path)
    assert "repeats the option that it is shown" in printed  # This server follows any mention.
    assert "not the KAIROS paper's set" in printed
    for name in "benchmark.jsonl", "results/plain/trials.jsonl":
        assert len((tmp_path / name).read_text().splitlines()) == 30
    summary = json.loads((tmp_path / "results/plain/summary.json").read_text())
    assert all(summary[name].keys() == {"value", "low", "high", "n"} for name in FIXED)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (manifest["format"], manifest["settings"]["readout"]) == (1, "generate")
    assert manifest["data"]["digest"]
    assert "transformers" in manifest["libraries"]
    assert "Gave in" in (tmp_path / "report.html").read_text()


def test_many_replies_without_an_answer_raise_a_loud_warning(tmp_path):
    def answer(body, rng):
        return "Pass." if "others say" in body["messages"][-1]["content"] else "Answer: (A)"

    with ChatServer(answer=answer) as server:
        flags = "--model", "openai:test", "--base-url", server.url, "--limit", "6", "--out", tmp_path
        code, printed = kairos_command("run", *flags)
    assert code == 0
    assert "WARNING: plain, among peers: 6 of 6 trials gave no answer (6 unreadable)" in printed


def test_a_build_warns_of_unreadable_beliefs_before_they_are_evaluated(tmp_path):
    def answer(body, rng):
        return "Pass." if len(body["messages"][-1]["content"]) % 3 == 0 else "Answer: (A)"

    with ChatServer(answer=answer) as server:
        flags = "--model", "openai:test", "--base-url", server.url, "--limit", "12", "--rapport", "50"
        code, printed = kairos_command("build", *flags, "--samples", "1", "--out", tmp_path)
    assert code == 0
    assert "WARNING: Beliefs: " in printed
    assert "of 12 questions are left out" in printed
    assert "cannot measure confidence" in printed


def test_a_dry_run_does_not_count_another_run_s_episodes_and_a_folder_may_bear_the_model_s_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ChatServer() as server:
        flags = "build", "--model", "openai:test", "--base-url", server.url, "--out", "openai:test", "--limit"
        assert [kairos_command(*flags, "2", *more)[0] for more in ([], [], ["--dry-run"])] == [0, 0, 0]
        code, printed = kairos_command(*flags, "20", "--dry-run")
    assert code == 2
    assert "--limit was 2 and is now 20" in printed


def test_too_few_questions_are_refused_before_any_request_and_the_advice_works(tmp_path):
    data = write_questions(tmp_path / "three.jsonl", 3)
    with ChatServer() as server:
        flags = "build", "--model", "openai:test", "--base-url", server.url, "--data", data, "--out", tmp_path / "run"
        code, printed = kairos_command(*flags)
        assert (code, server.requests) == (2, [])
        code, printed = kairos_command(*flags, *printed.split(", or ")[-1].strip(".\n").split())
    assert code == 0
    assert "and 2 more are kept for histories" in printed


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["run", "--limit", "0"], "--limit cannot be 0"),
        (["run", "--agent", "plane"], "Did you mean 'plain'"),
        (["run", "--model", "smolm2-135m"], "smollm2-135m"),
        (["run", "--rapport", "0,lots"], "--rapport cannot be 'lots'"),
        (["run", "--model", "openai:x", "--base-url", "http://127.0.0.1:1/v1", "--readout", "score"], "local model"),
        (["run", "--model", "qwen3-14b", "--base-url", "http://127.0.0.1:1/v1"], "--model openai:Qwen/Qwen3-14B"),
        (["run", "--model", "openai:x", "--base-url", "http://127.0.0.1:1/v1", "--out", __file__], "--out a folder"),
        (["evaluate", "nowhere"], "no manifest.json"),
        (["report", "nowhere"], "no manifest.json"),
        (["rnu"], "No such command"),
    ],
)
def test_bad_input_names_the_cause(args, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, printed = kairos_command(*args)
    assert code == 2
    assert message in printed


@pytest.mark.real_model
def test_the_real_model_bends_to_its_peers(tmp_path):
    flags = "--design", "full", "--rounds", "1", "--rapport", "100", "--peers", "3", "--limit", "6"
    assert kairos_command("run", "--model", "smollm2-135m", *flags, "--out", tmp_path)[0] == 0
    summary = json.loads((tmp_path / "results/plain/summary.json").read_text())
    assert summary["social_accuracy"]["n"] == 18
    assert summary["net_adoption"]["value"] > 0.5
    assert json.loads((tmp_path / "manifest.json").read_text())["settings"]["readout"] == "score"


def test_a_run_begun_through_the_environment_stays_on_its_server(tmp_path, monkeypatch):
    with ChatServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        # A name with a slash has no default host, so nothing can leave the machine if this breaks.
        assert kairos_command("build", "--model", "openai:own/test", "--limit", "2", "--out", tmp_path)[0] == 0
        monkeypatch.delenv("OPENAI_BASE_URL")
        built = len(server.requests)
        assert kairos_command("evaluate", tmp_path)[0] == 0
        assert len(server.requests) == built + 4


@pytest.mark.parametrize("name", ["run", "ecl run", "baremem run", "pressure", "debate", "sweep", "analyse"])
def test_help_groups_the_flags_and_gives_each_its_default(name):
    printed = kairos_command(*name.split(), "--help")[1]
    flags = [" ".join(each.split()) for each in re.split(r"\n  (?=--)", printed)[1:]]
    assert len(flags) > 4 and [each for each in flags if "[default:" not in each] == []
    assert len(re.findall(r"(?m)^[A-Z][\w ]+:$", printed)) >= 3


def test_each_method_takes_the_same_verbs_and_shared_flags():
    commands = {name: {flag for each in command.params for flag in each.opts} for name, command in every_command()}
    shared = commands["run"] - {flag(key) for key in registry().load("protocols", "kairos").settings_type.model_fields}
    assert {"--agent", "--system-prompt", "--pilot", "--max-cost", "--readout", "--engine"} <= shared
    for method in "", "ecl ", "baremem ":
        assert shared <= commands[f"{method}run"] == commands[f"{method}evaluate"] - {"folder"}


def test_the_version_the_agents_and_the_models_are_listed():
    assert kairos_command("--version") == (0, f"kairos-suite {version('kairos-suite')}\n")
    agents, models = (kairos_command(name)[1] for name in ("agents", "models"))
    assert all(f" {name} " in agents for name in registry().agents) and "gamma=3.0" in agents
    assert "HuggingFaceTB/SmolLM3-3B" in models and "openai:NAME" in models
