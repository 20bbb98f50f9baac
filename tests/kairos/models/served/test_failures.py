"""What each kind of failure does to a batch."""

import threading
import time

import pytest

from kairos.errors import IncompleteError, KairosError
from kairos.models.served.caller import CONTEXT_EXCEEDED
from kairos.models.served.completions import PARSER_MISMATCH
from tests.support.requests import ask, batch, texts
from tests.support.server import FAULTS, Response, completion, error


def in_turn(*outcomes):
    waiting = list(outcomes)
    return lambda body: waiting.pop(0) if waiting else None


def only_for(text, outcome):
    return lambda body: outcome if text in body["messages"][-1]["content"] else None


@pytest.mark.parametrize(
    "fault",
    [
        *FAULTS,
        Response(b'{"choices": [{"mess'),
        Response(b"<html>Bad gateway</html>", 502),
        Response({"choices": []}),
        Response({"choices": [None]}),
        Response({"error": {"code": 502, "message": "Provider returned error"}}),
        completion(None),
        completion("The answer is", finish="error"),
    ],
)
def test_a_transient_fault_is_retried_with_the_same_request(serve, connect, fault):
    server = serve(script=in_turn(fault, fault))
    model = connect(server)
    assert texts(model.generate([ask()]))[0].startswith("No question")
    assert server.requests == [server.requests[0]] * 3 and not model.notes()


def test_a_time_out_is_retried(serve, connect, cleanup):
    released, first = threading.Event(), [True]
    cleanup.callback(released.set)
    server = serve(script=lambda body: released.wait() and "dropped" if first and first.pop() else None)
    texts(connect(server, timeout=0.3).generate([ask()]))
    assert len(server.requests) >= 2


def test_exhausted_retries_leave_only_that_item_pending(serve, connect):
    server = serve(script=only_for("001", "crashed"))
    model = connect(server, retries=2, cache=True)
    replies = model.generate(batch(3, 2))
    assert [reply.status for reply in replies] == ["ok", "ok", "pending", "pending", "ok", "ok"]
    assert "Something broke" in replies[2].error and len(server.requests) == 2 + 3
    server.script = None
    texts(model.generate(batch(3, 2)))
    assert len(server.requests) == 2 + 3 + 1


def test_a_server_that_fails_everything_stops_the_run(serve, connect):
    server = serve(script=lambda body: "crashed")
    with pytest.raises(IncompleteError, match="Every request"):
        connect(server, retries=0).generate(batch(100))
    assert len(server.requests) < 50


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Too much.", code="context_length_exceeded"),
        error(400, "The response was filtered.", code="content_filter", param="prompt"),
        completion(None, finish="content_filter"),
        error(400, "A complaint that nobody has seen before."),
    ],
)
def test_a_refused_item_is_recorded_and_the_rest_go_on(serve, connect, refusal):
    server = serve(script=only_for("001", refusal))
    replies = connect(server).generate(batch(3))
    assert [reply.status for reply in replies] == ["ok", "failed", "ok"]
    assert replies[1].error and server.repeats == 0


def test_the_run_says_when_prompts_failed_for_their_length(serve, connect):
    model = connect(serve(script=only_for("001", error(400, "Too much.", code="context_length_exceeded"))))
    model.generate(batch(3))
    assert model.notes() == [CONTEXT_EXCEEDED]


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (error(404, "The model `test` does not exist."), "does not serve 'test'.*It lists: other"),
        (error(429, "Pay up.", code="insufficient_quota"), "quota .* is spent"),
        (error(400, "A complaint that nobody has seen before."), "nobody has seen"),
        (Response(b"<html>", headers={"Content-Type": "text/html"}), "web page.*--base-url"),
        (Response({}, 307, {"Location": "/elsewhere"}), "redirects"),
    ],
)
def test_a_fatal_error_stops_at_once_with_its_cause(serve, connect, refusal, cause):
    server = serve(script=lambda body: refusal, models=[{"id": "other"}])
    with pytest.raises(KairosError, match=cause) as raised:
        connect(server, concurrency=1).generate(batch(50))
    assert raised.value.exit_code == 2 and len(server.requests) <= 3


def test_replies_in_flight_are_saved_before_a_fatal_error(serve, connect):
    arrived, refused, saved = threading.Event(), threading.Event(), []

    def script(body):
        if "001" in body["messages"][0]["content"]:
            arrived.wait(10)
            refused.set()
            return error(401, "Revoked.")
        arrived.set()
        refused.wait(10)
        time.sleep(0.1)
        return None

    with pytest.raises(KairosError, match="Revoked"):
        connect(serve(script=script)).generate(batch(2), saved.extend)
    assert [position for position, _ in saved] == [0]


def test_no_server_is_fatal(serve, connect):
    server = serve()
    server.stop()
    with pytest.raises(KairosError, match="No server answers") as raised:
        connect(server).generate([ask()])
    assert raised.value.exit_code == 2


def test_retry_after_holds_back_every_worker(serve, connect):
    server = serve(script=in_turn(error(429, "Slow down.", {"Retry-After": "0.4"})))
    texts(connect(server, rpm=600).generate(batch(4)))
    assert sum(arrival < server.arrivals[0] + 0.4 for arrival in server.arrivals) < 4
    assert server.arrivals[-1] - server.arrivals[0] >= 0.4


def test_a_wait_of_hours_stops_the_run_resumably(serve, connect):
    with pytest.raises(IncompleteError, match="120 minutes"):
        connect(serve(script=lambda body: error(429, "Later.", {"Retry-After": "7200"}))).generate([ask()])


@pytest.mark.parametrize(
    ("cut", "tries", "tokens"),
    [
        (completion("I think that", finish="length", usage=(10, 50)), 1, 50),
        (completion("I think that", finish="length", usage=(10, 4)), 2, 8),
        (completion(None, finish="length", usage=(10, 50), reasoning_content="Hmm, A or"), 1, 50),
        (completion("", finish="length", usage=(10, 50)), 1, 50),
        (completion(None, finish="length", usage=(10, 0)), 6, 0),
    ],
)
def test_a_reply_cut_by_the_cap_is_truncated_and_tried_again_only_if_the_cap_was_not_spent(
    serve, connect, cut, tries, tokens
):
    server = serve(script=lambda body: cut)
    model = connect(server)
    (reply,) = model.generate([ask()])
    assert (reply.status, reply.completion_tokens, len(server.requests)) == ("truncated", tokens, tries)
    assert "Hmm" not in reply.text


def test_one_cut_is_retried_unless_the_server_is_known_to_repeat_itself(serve, connect):
    cut = completion("I think that", finish="length", usage=(10, 4))
    server = serve(script=in_turn(cut, None, cut, cut, cut))
    replies = connect(server, concurrency=1).generate(batch(3))
    assert [reply.status for reply in replies] == ["ok", "truncated", "truncated"] and len(server.requests) == 5


def test_an_answer_filed_as_reasoning_is_a_parser_mismatch_not_a_truncation(serve, connect):
    model = connect(serve(script=lambda body: completion(None, reasoning="It is (B).")))
    (reply,) = model.generate([ask()])
    assert (reply.status, reply.text, reply.reasoning) == ("ok", "It is (B).", "It is (B).")
    assert model.notes() == [PARSER_MISMATCH]
