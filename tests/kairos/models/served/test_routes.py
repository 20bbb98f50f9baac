"""One connection: how it reads faults, which headers it sends, and when it takes a proxy."""

import gzip
import json
import socket
import threading
import time
from contextlib import suppress

import pytest

from kairos.models.served import connection
from kairos.models.served.endpoints import OPENAI, OTHER, Endpoint
from kairos.models.served.faults import Fault, Kind
from tests.support.server import Response, completion

BODY = {"messages": [{"role": "user", "content": "Héllo"}]}


@pytest.fixture
def dial(cleanup):
    def dial(url, timeout=20, provider=OTHER, loopback=True, key=""):
        line = connection.Connection(Endpoint(url, provider, loopback, key=key), timeout)
        cleanup.callback(line.close)
        return line

    return dial


def kind_of_fault(line):
    with pytest.raises(Fault) as raised:
        line.chat(BODY)
    return raised.value.kind


@pytest.mark.parametrize("fault", ["dropped", "cut", Response(b"not gzip", headers={"Content-Encoding": "gzip"})])
def test_a_broken_reply_counts_as_a_crash_and_the_line_recovers(serve, dial, fault):
    server = serve(script=lambda body: fault)
    line = dial(server.url)
    assert kind_of_fault(line) is Kind.CRASHED
    server.script = None
    assert line.chat(BODY)["choices"] and server.requests == [BODY, BODY]


def test_a_connection_is_reused_until_the_server_closes_it(serve, dial):
    server = serve()
    line = dial(server.url)
    line.chat(BODY)
    line.chat(BODY)
    (kept,) = server.sockets
    kept.shutdown(socket.SHUT_RDWR)
    assert line.chat(BODY)["choices"]


def test_a_compressed_reply_is_read(serve, dial):
    payload = completion("B").body
    zipped = Response(gzip.compress(json.dumps(payload).encode()), headers={"Content-Encoding": "gzip"})
    assert dial(serve(script=lambda body: zipped).url).chat(BODY) == payload


@pytest.mark.parametrize("provider", [OPENAI, OTHER])
def test_only_openai_gets_the_librarys_variables_and_each_gets_its_own_key(serve, dial, monkeypatch, provider):
    monkeypatch.setenv("OPENAI_ORG_ID", "lab")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "study")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: extra\nAuthorization: Bearer other")
    server = serve()
    dial(server.url, provider=provider, key="own").chat(BODY)
    (sent,) = server.headers
    added = [sent.get(name) for name in ("openai-organization", "openai-project", "x-token")]
    assert added == (["lab", "study", "extra"] if provider is OPENAI else [None] * 3)
    assert sent["authorization"] == "Bearer own"


def test_a_proxy_is_used_except_for_this_machine(serve, dial, monkeypatch):
    server, proxy = serve(), serve()
    proxy.stop()
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert dial(server.url).chat(BODY)["choices"]
    assert kind_of_fault(dial(server.url, loopback=False)) is Kind.UNREACHABLE


def test_silence_and_absence_are_told_apart(dial):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        line = dial(f"http://127.0.0.1:{silent.getsockname()[1]}/v1", timeout=0.05)
        assert kind_of_fault(line) is Kind.TIMED_OUT
    assert kind_of_fault(line) is Kind.UNREACHABLE


@pytest.mark.parametrize(
    "opening",
    [b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n", b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Slow:"],
)
def test_a_reply_that_trickles_for_ever_times_out(dial, opening):
    def trickle():
        with listener.accept()[0] as client, suppress(OSError):
            client.sendall(opening)
            while client.send(b" "):
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        assert kind_of_fault(dial(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", timeout=0.3)) is Kind.TIMED_OUT
