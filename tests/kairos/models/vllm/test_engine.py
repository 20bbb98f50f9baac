"""`--engine vllm` against a stand-in for the server, started and stopped as the real one is."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from kairos.models.served import servers
from tests.support.cli import kairos_command
from tests.support.tiny import build_tiny_model

ROOT = Path(__file__).parents[4]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return build_tiny_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(autouse=True)
def record(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT / "tests/support/fake_vllm"), str(ROOT)]))
    monkeypatch.setenv("FAKE_VLLM_RECORD", str(tmp_path))

    def read(name):
        path = tmp_path / f"{name}.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    return read


@pytest.fixture
def command(model, tmp_path, questions):
    flags = "--engine", "vllm", "--data", questions, "--limit", 8, "--history-pool", 8, "--out", tmp_path / "run"
    return ["run", "--model", model, *flags]


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(record):
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [pid for start in record("starts") for pid in start["pids"] if runs(pid)]


def test_a_run_starts_one_server_stops_it_and_needs_none_once_finished(command, record, tmp_path, model):
    own = "--tensor-parallel", 2, "--data-parallel", 3, "--vllm-args", "--enforce-eager --note='a b'"
    code, printed = kairos_command(*command, *own, "--dtype", "float16")
    assert code == 0, printed
    ((start,), manifest) = record("starts"), json.loads((tmp_path / "run/manifest.json").read_text())
    expected = {"--model": str(model), "--host": "127.0.0.1", "--dtype": "float16", "--note": "a b"}
    assert start["flags"].items() >= (expected | {"--tensor-parallel-size": "2", "--data-parallel-size": "3"}).items()
    assert "<|im_start|>" in Path(start["flags"]["--chat-template"]).read_text()
    assert not alive(record)
    assert manifest["model"]["engine"] == "vllm" and "--enforce-eager" in manifest["environment"]["served_as"]
    assert not {"vllm_args", "vllm_python", "base_url"} & manifest["runtime"].keys()
    assert kairos_command("evaluate", tmp_path / "run")[0] == 0
    assert len(record("starts")) == 1
    assert kairos_command("evaluate", tmp_path / "run", "--agent", "empowered")[0] == 0
    assert record("starts")[1]["flags"]["--data-parallel-size"] == "3"


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_a_killed_run_and_it_resumes(command, record, tmp_path, blow):
    words = [sys.executable, "-m", "kairos", *map(str, command), "--concurrency", "1", "--vllm-args=--hang-after=6"]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job inherits an ignored one.
    with subprocess.Popen(words, start_new_session=True, stderr=subprocess.DEVNULL, preexec_fn=hear_ctrl_c) as run:
        try:
            wait_for((tmp_path / "hanging").exists)
        finally:
            os.killpg(run.pid, blow)
    wait_for(lambda: not alive(record))
    answered = record("requests")[:6]
    assert kairos_command(*command)[0] == 0
    assert [body for body in record("requests")[6:] if body in answered] == []
    assert json.loads((tmp_path / "run/results/plain/summary.json").read_text())["social_accuracy"]["n"] == 8


def test_a_server_that_cannot_start_is_quoted_and_its_workers_are_ended(command, record):
    code, printed = kairos_command(*command, "--vllm-args=--fail")
    assert code == 2 and "No available memory for the cache blocks" in printed
    assert not alive(record)


def test_a_server_that_dies_leaves_the_run_resumable(command, monkeypatch):
    monkeypatch.setattr(servers, "OUTAGE_SECONDS", 1)
    code, printed = kairos_command(*command, "--vllm-args=--die-after=4")
    assert code == 3 and "vLLM stopped during the run" in printed
    assert kairos_command(*command)[0] == 0


def test_an_adapter_is_served_on_its_base(command, record, model, tmp_path):
    (adapter := tmp_path / "adapter").mkdir()
    config = {"base_model_name_or_path": str(model), "r": 4, "rank_pattern": {"q_proj": 24}}
    (adapter / "adapter_config.json").write_text(json.dumps(config))
    assert kairos_command(*command, "--model", adapter)[0] == 0
    expected = {"--model": str(model), "--lora-modules": f"model={adapter}", "--max-lora-rank": "32"}
    assert record("starts")[0]["flags"].items() >= (expected | {"--served-model-name": "base"}).items()
    assert {body["model"] for body in record("requests")} == {"model"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--agent", "baremem"], "needs the built-in engine"),
        (["--readout", "score"], "--readout letter"),
        (["--vllm-python", "no/such/python"], "is not a program"),
        (["--vllm-args", "--api-key secret"], "cannot hold --api-key"),
        (["--vllm-args", "--note 'open"], "cannot be split"),
        (["--reasoning-effort", "low"], "ignores --reasoning-effort"),
        (["--engine", "builtin", "--extra-body", '{"top_k": 5}'], "is for a served model"),
        (["--device", "cpu"], "CUDA_VISIBLE_DEVICES"),
        (["--model", "openai:x"], "for a local model"),
        (["--engine", "builtin", "--tensor-parallel", "2"], "Add --engine vllm"),
    ],
)
def test_what_cannot_work_is_refused_before_a_server_starts(command, record, flags, cause):
    code, printed = kairos_command(*command, *flags)
    assert code == 2 and cause in printed and "secret" not in printed
    assert not record("starts")


def test_a_python_without_vllm_is_named(command, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    code, printed = kairos_command(*command, "--vllm-python", "true")
    assert code == 2 and "has no vLLM" in printed and "--vllm-python" in printed


def test_a_dry_run_starts_no_server(command, record):
    code, printed = kairos_command(*command, "--dry-run")
    assert code == 0 and "Requests" in printed and not record("starts")
