import socket
import subprocess
import sys
from threading import Thread

import pytest
from torch.distributed import HashStore

import kairos
from kairos.errors import KairosError
from kairos.models.local.mailbox import Mailbox
from kairos.models.local.sharding import ShardedModel, serve, split_by_prefix
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.requests import Bias, EmbedRequest, GenerateRequest, ScoreRequest
from kairos.storage.folder import RunFolder
from tests.support.stock import ask, floats, open_tiny

TEXTS = [f"{block * 60} Question {number}?" for number in range(3) for block in "AB"]
PROMPTS = [ask(text, bias=[Bias(0, 61, 69, -2.0)]) for text in TEXTS]
SAMPLES = [GenerateRequest(prompt, 4, 0.7, seed=1, sample=at) for prompt in PROMPTS for at in range(2)]


@pytest.fixture
def sharded(tiny):
    store = HashStore()
    worker = Thread(target=serve, args=[Mailbox(store, 1, 2)], daemon=True)
    worker.start()
    mailbox = Mailbox(store, 0, 2)
    model = ShardedModel(ModelSettings(model=str(tiny("gpt2", n_positions=128))), Runtime(device="cpu"), mailbox)
    model.packer.flush()  # Two threads must not load weights at once.
    yield model
    model.close()
    mailbox.broadcast({"do": "exit"})
    worker.join()


def test_shards_keep_histories_and_samples_together():
    shards = split_by_prefix(SAMPLES, 2)
    assert [{SAMPLES[index].prompt.messages[0].content[0] for index in shard} for shard in shards] == [{"A"}, {"B"}]
    assert split_by_prefix(SAMPLES[:2], 3) == [[0, 1], [], []]
    assert split_by_prefix([], 2) == [[], []]


def test_every_method_gives_the_single_process_results(tiny, sharded):
    alone, reported = open_tiny(tiny("gpt2", n_positions=128)), []
    assert sharded.generate(SAMPLES, reported.extend) == alone.generate(SAMPLES)
    assert sorted(index for index, _ in reported) == list(range(len(SAMPLES)))
    requests = [EmbedRequest(prompt, (" water",)) for prompt in PROMPTS]
    for found, expected in zip(sharded.embed(requests), alone.embed(requests), strict=True):
        assert floats(found.continuations[0]) == pytest.approx(floats(expected.continuations[0]), rel=2e-3, abs=1e-3)


def test_an_error_in_another_process_is_raised_in_the_first(sharded):
    requests = [ScoreRequest(ask(text), ("A",)) for text in ("Answer the question " * 15, "x" * 200)]
    with pytest.raises(KairosError, match=r"Process 1: .* at most 128"):
        sharded.score(requests)
    assert len(sharded.generate(SAMPLES)) == len(SAMPLES)


def test_a_long_message_arrives_whole():
    mailbox = Mailbox(HashStore(), 0, 1)
    mailbox.send(0, "水" * 1_000_000)
    assert mailbox.receive() == "水" * 1_000_000


def test_two_processes_under_accelerate_launch_build_one_folder(tiny, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    where = ["--main_process_ip=127.0.0.1", f"--main_process_port={port}"]
    build = ["-m", "kairos.build", f"--model={tiny()}", "--device=cpu", "--readout=score", "--limit=4"]
    subprocess.run([*launch, *where, *build, f"--out={tmp_path / 'two'}"], check=True, timeout=900)
    kairos.run(tmp_path / "one", model=str(tiny()), device="cpu", readout="score", limit=4, agents=[])
    one, two = RunFolder(tmp_path / "one"), RunFolder(tmp_path / "two")
    assert two.manifest()["environment"]["processes"] == 2
    expected = [(episode.id, episode.advice, episode.history) for episode in one.episodes()]
    assert [(episode.id, episode.advice, episode.history) for episode in two.episodes()] == expected != []
