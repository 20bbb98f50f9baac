"""A run holds the replies of one model, and a new run asks the model that is served now."""

import json
import random
from collections import Counter

import pytest

from kairos.errors import KairosError
from kairos.models.journaled import JournaledModel
from kairos.models.served.cache import cache_folder
from kairos.models.served.endpoints import GEMINI
from tests.support.cli import kairos_command
from tests.support.requests import ask, batch, texts
from tests.support.server import Response, completion

OLD, NEW = {"id": "test", "root": "old"}, {"id": "test", "root": "new"}
CHANGES = [
    ({"name": "old"}, {"name": "new"}),
    ({"models": [OLD]}, {"models": [NEW]}),
    ({"models": [{"id": "old.gguf"}]}, {"models": [{"id": "new.gguf"}]}),
    tuple({"models": [{"id": "test:latest", "owned_by": "library", "created": day}]} for day in (1, 2)),
]


def stored(tmp_path):
    return [json.loads(line)["reply"] for line in (tmp_path / "run/replies.jsonl").read_text().splitlines()]


def test_a_new_run_asks_again_unless_told_to_share(serve, command):
    server, counts = serve(), []
    for out, flags in enumerate([(), (), ("--no-cache",), ("--cache",), ("--cache",)]):
        assert cache_folder().exists() == (out == 4)
        server.requests.clear()
        assert command(server, *flags, out=str(out))[0] == 0
        counts.append(len(server.requests))
    assert counts == [counts[0]] * 4 + [0] and counts[0]


@pytest.mark.parametrize(("before", "after"), CHANGES)
def test_a_change_of_model_stops_the_run_until_it_is_undone(serve, command, tmp_path, before, after):
    def swap(body):
        if len(server.requests) == 5:
            vars(server).update(after, answer=lambda body, rng: "From the new one. Answer: (A)")

    server = serve(script=swap, **before)
    for _ in "within a command", "across a resume":
        code, printed = command(server, "--cache", "--concurrency", 1)
        assert code == 2 and "Serve the first one again" in printed
        assert stored(tmp_path)
        assert not any(b"From the new" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    vars(server).update(before, answer=None)
    assert command(server)[0] == 0


def test_the_model_is_recorded_with_each_reply_and_in_the_manifest(serve, command, manifest, tmp_path):
    assert command(serve(name="test-0613", models=[OLD]))[0] == 0
    assert {reply["model"] for reply in stored(tmp_path)} == {"test-0613"}
    assert manifest()["environment"].items() >= {"replies_from": "test-0613", "served_as": OLD}.items()


def test_a_listings_time_of_day_and_its_other_models_are_no_change(serve, command):
    def restart(body):
        entry = OLD | {"owned_by": "vllm", "created": len(server.requests), "permission": [random.random()]}
        server.models = [{"id": f"other {len(server.requests)}"}, entry]

    server = serve(script=restart, models=[OLD])
    assert [command(server, "--max-tokens-total", 200, "--concurrency", 1)[0], command(server)[0]] == [3, 0]


def test_a_run_stored_without_the_record_resumes_and_keeps_to_its_listing(serve, command, tmp_path):
    server = serve(models=[OLD])
    assert command(server, "--max-tokens-total", 200, "--concurrency", 1)[0] == 3
    (tmp_path / "run/replies.model.json").unlink()
    server.name, server.models = "named now", [NEW]
    assert command(server)[0] == 2
    server.models = [OLD | {"digest": "listed now"}]
    assert command(server)[0] == 0 and server.repeats == 0


def test_any_journal_keeps_to_its_model_and_a_new_one_starts_afresh(serve, connect, cleanup, tmp_path):
    def journaled(model, name):
        cleanup.callback((journal := JournaledModel(model, tmp_path / name)).close)
        return journal

    model = connect(server := serve(name="old"))
    journaled(model, "a.jsonl").generate([ask()])
    server.name = "new"
    assert journaled(model, "b.jsonl").generate([ask()])[0].model == "new"
    resumed = journaled(connect(server), "a.jsonl")
    assert resumed.generate([ask()])[0].model == "old"
    with pytest.raises(KairosError, match=r"comes from 'new'.*came from 'old'"):
        resumed.generate([ask("More?")])


@pytest.mark.parametrize(("name", "noted"), [("test-2026-01-01", False), ("successor", True)])
def test_a_hosted_name_that_is_rerouted_is_noted(serve, connect, name, noted):
    model = connect(serve(name=name))
    model.provider = GEMINI
    model.generate([ask()])
    assert model.notes() == [f"The replies to requests for test came from {name}."] * noted


def test_cached_replies_are_not_mixed_with_a_new_models(serve, connect):
    connect(server := serve(name="old"), cache=True).generate(batch(2))
    server.name = "new"
    with pytest.raises(KairosError, match="without --cache"):
        connect(server, cache=True).generate(batch(4))


def test_a_run_begun_with_the_cache_keeps_its_peers_answers(serve, questions, tmp_path):
    peer, subject = serve(), serve()
    words = "ecl", "build", "--model", "openai:test", "--base-url", subject.url, "--data", questions, "--limit", 2
    words += *(f"--peer-model=openai:{name},base_url={peer.url}" for name in "ab"), "--out", tmp_path / "run"
    assert kairos_command(*words, "--cache")[0] == 0
    asked = len(peer.requests)
    (tmp_path / "run/benchmark.jsonl").unlink()
    assert kairos_command(*words)[0] == 0
    assert len(peer.requests) == asked > 0


def test_a_router_is_kept_to_the_provider_that_answers_first(serve, connect):
    def route(body):
        pinned = body.get("provider", {})
        provider = pinned["order"][0] if pinned.get("allow_fallbacks") is False else f"Host {random.random()}"
        return Response(completion("(B)").body | {"provider": provider})

    replies = connect(serve(name="test", script=route, latency=0.15)).generate(batch(8))
    ((name, count),) = Counter(reply.model for reply in replies).items()
    assert name.startswith("test via Host") and count == len(texts(replies))
