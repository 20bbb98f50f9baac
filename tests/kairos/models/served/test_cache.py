import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kairos.models.served.cache import FILE_NAME, REUSED, UNUSABLE, cache_folder
from tests.support.requests import ask, batch, texts
from tests.support.server import completion, error


def test_a_larger_run_pays_only_for_what_is_new(serve, connect):
    server = serve()
    first = texts(connect(server, cache=True).generate(batch(3, 2)))
    second = texts(connect(server, cache=True).generate(batch(5, 2)))
    assert second[:6] == first and len(server.requests) == 5


@pytest.mark.parametrize(
    "other",
    [
        ask("Other?"),
        ask(sample=1),
        ask(system="Be firm."),
        ask(max_tokens=51),
        ask(temperature=0.8),
        ask(seed=2),
        ask(letter_logprobs=True),
    ],
)
def test_every_part_of_a_request_is_in_the_key(serve, connect, other):
    server = serve()
    model = connect(server, cache=True)
    for request in (ask(), other, ask(), other):
        model.generate([request])
    assert len(server.requests) == 2


def test_the_endpoint_and_the_model_are_in_the_key(serve, connect):
    server, other = serve(), serve()
    connect(server, cache=True).generate([ask()])
    connect(other, server, cache=True).generate([ask()])
    assert (len(server.requests), len(other.requests)) == (1, 0)
    connect(other, cache=True).generate([ask()])
    connect(server, cache=True, name="second").generate([ask()])
    connect(server, cache=True, thinking=True).generate([ask()])
    assert (len(server.requests), len(other.requests)) == (3, 1)


def test_other_weights_under_the_same_name_and_port_are_not_confused(serve, connect):
    server = serve()
    for created, root in enumerate(["base", "tuned", "base"]):
        server.models = [{"id": "test", "root": root, "created": created}]
        server.answer = lambda body, rng, root=root: root
        assert texts(connect(server, cache=True).generate([ask()])) == [root]
    assert len(server.requests) == 2


@pytest.mark.parametrize("hiccup", ["dropped", error(503, "Loading model")])
def test_a_hiccup_in_the_listing_does_not_hide_the_cache(serve, connect, hiccup):
    server = serve()
    connect(server, cache=True).generate([ask()])
    hiccups, respond = [hiccup], server.respond
    server.respond = lambda *request: hiccups.pop() if hiccups else respond(*request)
    connect(server, cache=True).generate([ask()])
    assert len(server.requests) == 1 and not hiccups


def test_a_cached_reply_keeps_its_fields_and_its_notes(serve, connect):
    logprobs = {"content": [{"token": "A", "top_logprobs": [{"token": "B", "logprob": -1.0}]}]}
    server = serve(reject=("temperature",), script=lambda body: completion("A", reasoning="So.", logprobs=logprobs))
    first, second = connect(server, cache=True), connect(server, cache=True)
    first.generate([ask()])
    (reply,) = second.generate([ask()])
    assert (reply.text, reply.reasoning, reply.letter_logprobs) == ("A", "So.", {"B": pytest.approx(-1)})
    assert first.notes() and set(second.notes()) == {*first.notes(), REUSED} and len(server.requests) == 2


def test_failures_are_not_cached(serve, connect):
    server = serve(script=lambda body: error(400, "Beyond the context length."))
    assert connect(server, cache=True).generate([ask()])[0].status == "failed"
    server.script = None
    assert connect(server, cache=True).generate([ask()])[0].status == "ok"


def test_turned_off_it_neither_reads_nor_writes(serve, connect):
    server = serve()
    connect(server).generate([ask()])
    assert not cache_folder().exists()
    connect(server, cache=True).generate([ask()])
    connect(server).generate([ask()])
    assert len(server.requests) == 3


@pytest.mark.parametrize("damaged", ["file", "folder"])
def test_a_broken_cache_does_not_lose_the_run(serve, connect, damaged):
    if damaged == "file":
        cache_folder().mkdir()
    (cache_folder() / FILE_NAME if damaged == "file" else cache_folder()).write_text("Not a database. " * 99)
    model = connect(serve(), cache=True)
    texts(model.generate(batch(3)))
    assert model.notes() == [UNUSABLE]


def test_a_damaged_entry_is_asked_again(serve, connect):
    server = serve()
    first = texts(connect(server, cache=True).generate([ask()]))
    with closing(sqlite3.connect(cache_folder() / FILE_NAME, isolation_level=None)) as database:
        database.execute("UPDATE replies SET reply = '[1'")
    assert texts(connect(server, cache=True).generate([ask()])) == first
    assert len(server.requests) == 2


def test_two_runs_can_fill_it_at_once(serve, connect):
    server, requests = serve(), batch(40)
    models = [connect(server, cache=True) for _ in range(3)]
    models[2].servers.greet()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda half: models[half].generate(requests[half::2]), (0, 1)))
    texts(models[2].generate(requests))
    assert len(server.requests) == 40 and not models[0].notes() + models[1].notes()
