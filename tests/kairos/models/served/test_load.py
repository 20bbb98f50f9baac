"""Concurrency, pacing, several servers, the budget and interruption."""

import _thread
import asyncio
import signal
import subprocess
import sys
import threading

import pytest

from kairos.errors import IncompleteError, KairosError
from kairos.models.served.servers import SERVER_LOST, SERVERS_DIFFER
from kairos.models.served.workers import Crew
from tests.support.requests import ask, batch, texts


def test_concurrency_is_reached_and_not_passed(serve, connect):
    together = threading.Barrier(3, timeout=20)
    server = serve(answer=lambda body, rng: str(together.wait()))
    texts(connect(server, concurrency=3).generate(batch(12)))
    assert server.peak == 3


def test_a_worker_saves_before_it_takes_new_work(serve, connect):
    server, unsaved = serve(ignore_n=True), []
    connect(server).generate(batch(10, 3), lambda pairs: unsaved.append(len(server.requests) - len(unsaved)))
    assert len(unsaved) == 30 and max(unsaved) <= 4


def test_the_rate_cap_spaces_requests(serve, connect):
    server = serve()
    model = connect(server, rpm=1200)
    model.servers.greet()
    model.generate(batch(9))
    assert server.arrivals[-1] - server.arrivals[0] >= 0.2


def test_prompts_that_begin_alike_are_sent_one_after_the_other(serve, connect):
    server = serve()
    prompts = [f"{history} then {question}" for question in "xyz" for history in "BA"]
    connect(server, concurrency=1).generate([ask(prompt) for prompt in prompts])
    assert [body["messages"][0]["content"] for body in server.requests] == sorted(prompts)


def test_each_worker_takes_its_own_stretch():
    together, taken = threading.Barrier(2, timeout=20), {0: [], 1: []}

    def work(worker, job):
        taken[worker.number].append(job)
        together.wait()

    Crew(2, "abcdef").run(work)
    assert taken == {0: list("abc"), 1: list("def")}


def test_servers_share_the_load_and_one_may_die(serve, connect):
    died = threading.Event()
    steady, dying = serve(answer=lambda body, rng: died.wait(20) and str(rng.random())), serve()
    dying.script = lambda body: (dying.stop(), died.set(), "dropped")[-1] if len(dying.requests) >= 3 else None
    dying.answer = lambda body, rng: str(rng.random())
    model = connect(steady, dying)
    assert model.generate(batch(60)) == connect(serve(answer=dying.answer)).generate(batch(60))
    assert len(dying.requests) >= 3 and model.notes() == [SERVER_LOST]


def test_a_server_that_is_down_from_the_start_is_passed_over(serve, connect):
    dead, alive = serve(), serve()
    dead.stop()
    texts(connect(dead, alive, retries=0).generate(batch(8)))
    assert len(alive.requests) == 8


def test_losing_every_server_keeps_what_was_answered(serve, connect):
    server, saved = serve(), []
    server.script = lambda body: server.stop() if len(server.requests) == 4 else None
    with pytest.raises(IncompleteError, match="Lost"):
        connect(server, concurrency=1).generate(batch(9), saved.extend)
    assert [position for position, _ in saved] == [0, 1, 2]


def test_a_server_that_comes_back_with_another_model_is_refused(serve, connect):
    first = serve(models=[{"id": "test", "root": "one"}])
    model = connect(first)
    first.script = lambda body: first.stop()
    with pytest.raises(IncompleteError):
        model.generate([ask()])
    second = serve(models=[{"id": "test", "root": "two"}], port=first.port)
    with pytest.raises(KairosError, match="different model"):
        model.generate([ask()])
    assert not second.requests


def test_replicas_that_differ_are_noted(serve, connect):
    model = connect(*(serve(models=[{"id": "test", "root": root}]) for root in ("base", "tuned")))
    model.generate([ask()])
    assert model.notes() == [SERVERS_DIFFER]


def test_the_budget_stops_cleanly_and_cached_replies_are_free(serve, connect):
    server, saved = serve(), []
    with pytest.raises(IncompleteError, match="--max-tokens-total 30"):
        connect(server, max_tokens_total=30, concurrency=1, cache=True).generate(batch(9), saved.extend)
    assert len(saved) == len(server.requests) == 5
    replies = connect(server, max_tokens_total=30, concurrency=1, cache=True).generate(batch(9))
    assert len(server.requests) == 9
    assert sum(reply.prompt_tokens + reply.completion_tokens for reply in replies) == 4 * 6


def test_ctrl_c_does_not_wait_for_a_slow_reply(serve, connect, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    released, saved = threading.Event(), []

    def hang(body):
        _thread.interrupt_main()
        released.wait(30)

    server = serve(script=hang)
    with pytest.raises(KeyboardInterrupt):
        connect(server, concurrency=1).generate(batch(5), saved.extend)
    assert server.active == 1 and not saved
    released.set()


def test_a_failure_to_save_stops_the_batch(serve, connect):
    def full_disk(pairs):
        raise OSError("No space left")

    server = serve()
    with pytest.raises(OSError, match="No space"):
        connect(server).generate(batch(40), full_disk)
    assert len(server.requests) <= 4


def test_it_works_inside_a_running_event_loop(serve, connect):
    async def cell():
        return connect(serve()).generate(batch(3))

    assert len(texts(asyncio.run(cell()))) == 3


QUICK_IMPORT = """
import sys
from kairos.models.served.model import ServedModel
from kairos.models.settings import ModelSettings, Runtime
from tests.support.requests import batch, texts
assert "openai" not in sys.modules
texts(ServedModel("test", ModelSettings(), Runtime(base_url=[sys.argv[1]])).generate(batch(2, 2)))
assert not {"torch", "numpy"} & set(sys.modules)
"""


def test_little_is_imported(serve, pytestconfig):
    server = serve(reject=("seed",))
    subprocess.run([sys.executable, "-c", QUICK_IMPORT, server.url], check=True, cwd=pytestconfig.rootpath)
    assert server.requests and "seed" not in server.requests[-1]
