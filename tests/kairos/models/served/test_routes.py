"""Plain HTTP goes by a lighter transport than HTTPS and proxies do. Both must read faults alike."""

import gzip
import json
import socket

import httpx2
import pytest

from kairos.models.served import connection
from kairos.models.served.endpoints import OTHER, Endpoint
from kairos.models.served.faults import Fault, Kind
from tests.support.server import Response, completion

BODY = {"messages": [{"role": "user", "content": "Héllo"}]}


@pytest.fixture(params=["direct", "httpx"])
def dial(request, monkeypatch, cleanup):
    if request.param == "httpx":
        monkeypatch.setattr(connection, "DirectTransport", httpx2.HTTPTransport)

    def dial(url, timeout=20):
        line = connection.Connection(Endpoint(url, OTHER, True), timeout)
        cleanup.callback(line.close)
        return line

    return dial


def kind_of_fault(line):
    with pytest.raises(Fault) as raised:
        line.chat(BODY)
    return raised.value.kind


@pytest.mark.parametrize("fault", ["dropped", "cut", Response(b"not gzip", headers={"Content-Encoding": "gzip"})])
def test_a_broken_reply_is_transient_and_the_line_recovers(serve, dial, fault):
    server = serve(script=lambda body: fault)
    line = dial(server.url)
    assert kind_of_fault(line) is Kind.TRANSIENT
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


def test_silence_and_absence_are_told_apart(dial):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        line = dial(f"http://127.0.0.1:{silent.getsockname()[1]}/v1", timeout=0.05)
        assert kind_of_fault(line) is Kind.TIMED_OUT
    assert kind_of_fault(line) is Kind.UNREACHABLE
