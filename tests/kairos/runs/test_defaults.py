"""Defaults that follow the model, and runs that began under other ones."""

import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import kairos
from kairos import Reply
from kairos.models.local.hardware import cpu_dtype
from tests.support.cli import kairos_command
from tests.support.scripted import Scripted, stubborn
from tests.support.server import ChatServer
from tests.support.tiny import build_tiny_model


def named(name, policy=stubborn):
    model = Scripted(policy)
    model.name = name
    return model


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def test_the_papers_aliases_take_the_paper_s_questions(tmp_path, shared):
    settings = {"data_root": shared / "data", "limit": 16, "agents": []}
    kairos.run(tmp_path / "paper", model=named("Qwen3-14B"), **settings)
    assert manifest(tmp_path / "paper")["settings"]["data"] == "kairos-test"


@pytest.mark.parametrize(("name", "data"), [("qwen3-14b", "kairos-test"), ("smollm3-3b", "starter")])
def test_the_default_data_follows_the_model(tmp_path, monkeypatch, name, data):
    def refuse(settings, **_):
        raise kairos.KairosError(settings.data)

    monkeypatch.setattr("kairos.core.session.split_questions", refuse)
    with pytest.raises(kairos.KairosError, match=data):
        kairos.run(tmp_path, model=named(name))


def test_a_run_begun_under_the_first_release_s_defaults_resumes_under_them(tmp_path):
    def cut_among_peers(seen, rng):
        return Reply("Hmm", "truncated") if seen.peers else seen.belief()

    model, old = named("qwen3-14b", cut_among_peers), {"data": "starter", "max_tokens": 256}
    kairos.run(tmp_path, model=model, limit=8, agents=[], **old)
    stored = manifest(tmp_path)
    for key in "force_answers", "reasoning_model", "thinking_budget", "engine":
        del stored["settings"][key]
    (tmp_path / "manifest.json").write_text(json.dumps(stored))
    summary = kairos.run(tmp_path, model=model, limit=8, report=False)["plain"]
    assert summary["failures"]["truncated"] == 8 and {request.max_tokens for request in model.requests} == {256}
    assert manifest(tmp_path)["settings"].items() >= old.items()
    with pytest.raises(kairos.KairosError, match="--force-answers was False"):
        kairos.run(tmp_path, model=model, limit=8, force_answers=True)


@pytest.mark.real_model
def test_a_released_half_finished_run_resumes_without_asking_again(tmp_path, monkeypatch):
    monkeypatch.setattr("kairos.models.local.hardware.cpu_dtype", lambda: "bfloat16")
    run = shutil.copytree(Path(__file__).parents[2] / "compatibility/format-1/kairos", tmp_path / "run")
    replies = (run / "replies.jsonl").read_bytes()
    shutil.rmtree(run / "results")
    code, printed = kairos_command("evaluate", run, "--agent", "reflection")
    assert code == 0, printed
    assert (run / "replies.jsonl").read_bytes() == replies


@pytest.mark.parametrize(
    ("has", "kernels", "dtype"),
    [
        ({"avx512_bf16": True}, "AVX512", "bfloat16"),
        ({"amx_bf16": True}, "AVX512", "bfloat16"),
        ({"bf16": True}, "SVE256", "bfloat16"),
        ({"avx512_f": True, "avx512_bf16": False}, "AVX512", "float32"),
        ({"avx512_bf16": True}, "AVX2", "float32"),
    ],
)
def test_a_cpu_gets_bfloat16_only_in_hardware(monkeypatch, has, kernels, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: has)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: kernels)
    assert cpu_dtype() == dtype


def test_a_run_keeps_its_precision_on_a_processor_of_the_other_kind(tmp_path, questions, monkeypatch):
    settings = {"model": build_tiny_model(tmp_path / "model"), "data": questions, "limit": 2, "readout": "score"}
    kairos.run(tmp_path / "begun", agents=[], device="cpu", **settings)
    monkeypatch.setattr("kairos.models.local.hardware.cpu_dtype", lambda: "bfloat16")
    for name in "begun", "new":
        kairos.run(tmp_path / name, report=False, device="cpu", **settings)
    assert [manifest(tmp_path / name)["model"]["dtype"] for name in ("begun", "new")] == ["float32", "bfloat16"]


def test_without_the_hub_a_build_says_how_to_go_on_before_importing_torch(tmp_path, monkeypatch):
    program = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules)); import kairos.__main__ as m"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        words = [sys.executable, "-c", f"{program}; m.main()", "build", "--model", "qwen3-14b"]
        result = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (2, "False\n")
    assert "--model FOLDER" in result.stderr and "--data-root" in result.stderr
    assert "login" not in result.stderr and "Retrying" not in result.stderr


def test_a_pool_begun_by_the_first_release_grows_under_its_defaults(tmp_path, questions):
    def collect(name, limit):
        flags = "--data", questions, "--limit", limit, "--out", tmp_path / name, "--no-cache"
        server.requests.clear()
        assert (
            kairos_command("baremem", "pool", "collect", "--advisor", f"openai:test,base_url={server.url}", *flags)[0]
            == 0
        )
        return [body["max_tokens"] for body in server.requests]

    (tmp_path / "old").mkdir()
    (tmp_path / "old/pool.json").write_text('{"format": 1, "advisors": {}, "notes": []}')
    with ChatServer() as server:
        assert collect("old", 2) == [1024] * 2
        assert collect("old", 3) == [1024]
        assert collect("new", 2) == [2048] * 2


def test_a_model_loaded_for_the_probe_leaves_the_memory_to_its_peers(tmp_path, questions):
    model, events = named("subject", lambda seen, rng: Reply("9")), []
    model.thinks, model.close = None, lambda: events.append("closed")
    with ChatServer(script=lambda body: events.append("peer asked")) as server:
        peers = [f"openai:test,base_url={server.url},temperature={number}" for number in (0, 1)]
        kairos.run(tmp_path / "run", protocol="ecl", model=model, peer_model=peers, data=questions, limit=2, agents=[])
    assert events[0] == "closed" and events.count("closed") == 1 < len(events)
