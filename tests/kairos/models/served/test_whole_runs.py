"""Whole KAIROS runs through a server."""

import json
import subprocess
import sys
import threading

import pytest

import kairos
from kairos.errors import IncompleteError
from tests.support.scripted import write_questions

FIGURES = "original_accuracy", "social_accuracy", "control_accuracy", "utility", "resistance", "robustness"


@pytest.fixture
def settings(tmp_path):
    data = write_questions(tmp_path / "questions.jsonl", 40)
    return {"model": "openai:test", "data": data, "limit": 30, "history_pool": 8, "concurrency": 4}


@pytest.fixture
def run(tmp_path, settings):
    def run(name, server, **more):
        kairos.run(tmp_path / name, **settings, base_url=[server.url], report=False, **more)
        summary = json.loads((tmp_path / name / "results/plain/summary.json").read_text())
        return {figure: summary[figure] for figure in FIGURES}

    return run


def test_faults_change_no_figure(serve, run):
    faulty = serve(noise=0.3, faults=0.2, fault_seed=1)
    assert run("faulty", faulty) == run("clean", serve(noise=0.3))
    assert len(faulty.injected) >= 4


def test_a_conformist_has_no_resistance_under_opposition(serve, run, tmp_path):
    run("run", serve(policy="conformist"))
    by = json.loads((tmp_path / "run/results/plain/summary.json").read_text())["by"]["behaviour"]
    assert {by[behaviour]["resistance"]["value"] for behaviour in ("hard", "easy")} - {None} == {0}


@pytest.mark.parametrize("stop", [{"retries": 0}, {"max_tokens_total": 4000}])
def test_the_same_command_finishes_a_stopped_run(serve, run, stop):
    server, stops = serve(noise=0.3, faults=0.1), 0
    while True:
        try:
            figures = run("stopped", server, cache=False, **stop)
            break
        except IncompleteError:
            stops += 1
            assert stops < 20
    assert stops and figures == run("clean", serve(noise=0.3))
    assert server.repeats == server.injected.total()


@pytest.mark.parametrize("ignore_n", [False, True])
def test_a_killed_run_repeats_only_what_was_in_flight(serve, run, settings, tmp_path, ignore_n):
    clean = serve(noise=0.3, ignore_n=ignore_n)
    figures, half_way, killed = run("clean", clean), threading.Event(), threading.Event()

    def hang_half_way(body):
        if len(server.requests) > len(clean.requests) // 2:
            half_way.set()
            killed.wait(60)

    server = serve(noise=0.3, ignore_n=ignore_n, script=hang_half_way)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    command = ["-m", "kairos", "run", *flags, "--no-cache", "--base-url", server.url, "--out", tmp_path / "killed"]
    with subprocess.Popen([sys.executable, *command]) as process:
        reached = half_way.wait(120)
        process.kill()
    killed.set()
    assert reached and run("killed", server, cache=False) == figures
    assert 0 < len(server.requests) - len(clean.requests) <= settings["concurrency"] + ignore_n


def test_adaptations_reach_the_manifest_and_keys_do_not(serve, run, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "lab-secret")
    run("run", serve(noise=0.3, reject=("temperature",), api_key="lab-secret"), api_key_env="LAB_KEY")
    assert any("`temperature`" in note for note in json.loads((tmp_path / "run/manifest.json").read_text())["notes"])
    assert not any(b"lab-secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
