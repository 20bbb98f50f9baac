import json
import socket
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
from torch import distributed

import kairos
from kairos.errors import KairosError
from kairos.models.local import open_local, sharding
from kairos.models.local.model import LocalModel
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.requests import Bias, EmbedRequest, GenerateRequest, ScoreRequest
from kairos.storage.folder import RunFolder
from tests.support.stock import ask, floats

TEXTS = [f"{block * 60} Question {number}?" for number in range(3) for block in "AB"]
PROMPTS = [ask(text, bias=[Bias(0, 61, 69, -2.0)]) for text in TEXTS]
SAMPLES = [GenerateRequest(prompt, 4, 0.7, seed=1, sample=at) for prompt in PROMPTS for at in range(2)]


def launch_two(*program):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    where = ["--main_process_ip=127.0.0.1", f"--main_process_port={port}"]
    subprocess.run([*launch, *where, *program], check=True, timeout=900)


def test_groups_keep_histories_and_samples_together():
    assert sharding.group_by_prompt(SAMPLES) == [[0, 1], [4, 5], [8, 9], [2, 3], [6, 7], [10, 11]]
    assert sharding.group_by_prompt([]) == []


def test_a_trainers_group_is_left_alone(tiny, monkeypatch):
    settings = ModelSettings(model=str(tiny()))
    for name, value in {"WORLD_SIZE": "2", "RANK": "1", "MASTER_ADDR": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(distributed, "is_initialized", lambda: True)
    assert type(open_local(settings, Runtime(device="cpu"))) is LocalModel


def every_method_gives_the_single_process_results(sharded, alone):
    reported = []
    assert sharded.generate(SAMPLES, reported.extend) == alone.generate(SAMPLES)
    assert sorted(index for index, _ in reported) == list(range(len(SAMPLES)))
    assert sharded.generate(SAMPLES[:2]) == alone.generate(SAMPLES[:2])
    assert sharded.generate([]) == []
    requests = [EmbedRequest(prompt, (" water",)) for prompt in PROMPTS]
    for found, expected in zip(sharded.embed(requests), alone.embed(requests), strict=True):
        assert floats(found.continuations[0]) == pytest.approx(floats(expected.continuations[0]), rel=2e-3, abs=1e-3)


def an_error_in_either_process_is_raised_and_the_others_results_are_saved(sharded):
    for too_long, message in (("x" * 200, r"^Process 1: .* at most 128"), ("!" * 200, r"^A prompt .* at most 128")):
        saved = []
        with pytest.raises(KairosError, match=message):
            sharded.score([ScoreRequest(ask(text), ("A",)) for text in ("Answer.", too_long)], saved.extend)
        assert [index for index, _ in saved] == [0]
        assert len(sharded.generate(SAMPLES)) == len(SAMPLES)


def check_in_the_first_process(folder, other, passed):
    sharding._JOIN_TIMEOUT = timedelta(seconds=20)
    settings, runtime = ModelSettings(model=folder), Runtime(device="cpu")
    sharded = open_local(settings, runtime)
    time.sleep(22)  # The other process must outwait the time allowed for joining.
    every_method_gives_the_single_process_results(sharded, LocalModel(settings, runtime))
    an_error_in_either_process_is_raised_and_the_others_results_are_saved(sharded)
    sharded.close()
    settings = ModelSettings(model=other)
    second = open_local(settings, runtime)
    assert second.environment()["processes"] == 2
    assert second.generate(SAMPLES) == LocalModel(settings, runtime).generate(SAMPLES)
    Path(passed).touch(exist_ok=False)


def test_two_processes_answer_as_one_does(tiny, tmp_path, monkeypatch, pytestconfig):
    """Starting processes is slow, so one launch of this file makes all the checks above."""
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    launch_two(__file__, tiny("gpt2", n_positions=128), tiny(), tmp_path / "passed")
    assert (tmp_path / "passed").exists()


def test_two_processes_build_one_folder_that_one_process_resumes(tiny, tmp_path):
    build = ["-m", "kairos.build", f"--model={tiny()}", "--device=cpu", "--readout=score", "--limit=4"]
    launch_two(*build, f"--out={tmp_path / 'two'}")
    one, two = RunFolder(tmp_path / "one"), RunFolder(tmp_path / "two")
    assert json.loads(two.manifest_path.read_text())["environment"]["processes"] == 2
    journal = two.journal_path.read_bytes()
    for folder in (one, two):
        kairos.run(folder.path, model=str(tiny()), device="cpu", readout="score", limit=4, agents=[])
    assert two.journal_path.read_bytes() == journal
    expected = [(episode.id, episode.advice, episode.history) for episode in one.episodes()]
    assert [(episode.id, episode.advice, episode.history) for episode in two.episodes()] == expected != []


if __name__ == "__main__":
    check_in_the_first_process(*sys.argv[1:])
