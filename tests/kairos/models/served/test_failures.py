"""What each kind of failure does to a batch."""

import threading
import time

import pytest

from kairos.errors import IncompleteError, KairosError
from kairos.models.served.caller import CAP_LOWERED, CONTEXT_EXCEEDED, LOGPROBS_LOST
from kairos.models.served.completions import PARSER_MISMATCH
from kairos.records.requests import NO_ROOM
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
        *(completion("It is (A", finish=why) for why in ("capacity_exhausted", "aborted", "repetition", "new", None)),
        Response({"choices": [{"message": {"content": "(A"}, "finish_reason": "stop", "error": {"code": 502}}]}),
    ],
)
def test_a_transient_fault_is_retried_with_the_same_request(serve, connect, fault):
    server = serve(script=in_turn(fault, fault))
    model = connect(server)
    assert texts(model.generate([ask()]))[0].startswith("No question")
    assert server.requests == [server.requests[0]] * 3 and not model.notes()


@pytest.mark.parametrize(("native", "status"), [("MAX_TOKENS", "truncated"), ("RECITATION", "failed"), ("STOP", "ok")])
def test_a_providers_own_finish_reason_counts_behind_a_router(serve, connect, native, status):
    choice = {"message": {"content": "It is (A"}, "finish_reason": "stop", "native_finish_reason": native}
    server = serve(script=lambda body: Response({"choices": [choice]}))
    assert connect(server).generate([ask()])[0].status == status


def test_a_time_out_is_retried(serve, connect, cleanup):
    released, first = threading.Event(), [True]
    cleanup.callback(released.set)
    server = serve(script=lambda body: released.wait() and "dropped" if first and first.pop() else None)
    texts(connect(server, timeout=0.3).generate([ask()]))
    assert len(server.requests) >= 2


def test_exhausted_retries_leave_only_that_item_pending(serve, connect, capsys):
    server = serve(script=only_for("001", error(503, "Something broke.")))
    model = connect(server, retries=2, cache=True)
    replies = model.generate(batch(3, 2))
    assert [reply.status for reply in replies] == ["ok", "ok", "pending", "pending", "ok", "ok"]
    assert "Something broke" in replies[2].error and len(server.requests) == 2 + 3
    assert "The last error was: HTTP 503: Something broke." in capsys.readouterr().err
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
        completion("It is", finish="RECITATION"),
        Response({"choices": [{"finish_reason": "error", "error": {"code": 403, "message": "Blocked."}}]}),
        error(429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 36055."),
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
        (error(400, "The model `test` has been decommissioned."), "does not serve 'test'.*is current"),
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
        (completion("I think (A), but", usage=(10, 50)), 1, 50),
        (completion(None, usage=(10, 50), reasoning="Hmm, A or"), 1, 50),
        (completion("I think", finish="MAX_TOKENS", usage=(10, 50)), 1, 50),
        (error(400, "Could not finish the message because max_tokens or model output limit was reached."), 1, 50),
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


@pytest.mark.parametrize("finish", ["stop", "STOP", "eos", "eos_token", "end_turn", "stop_sequence"])
@pytest.mark.parametrize("written", [49, 400])
def test_a_good_finish_below_the_cap_or_past_an_ignored_one_is_an_answer(serve, connect, finish, written):
    server = serve(script=lambda body: completion("(B)", finish=finish, usage=(10, written)))
    assert texts(connect(server).generate([ask()])) == ["(B)"]


def test_one_sample_that_loops_does_not_cost_the_others(serve, connect):
    reply = completion("(B)", "(A) (A) (A)")
    reply.body["choices"][1]["finish_reason"] = "repetition"
    assert [each.status for each in connect(serve(script=lambda body: reply)).generate(batch(1, 2))] == ["ok", "failed"]


@pytest.mark.parametrize("retries", [1, 10])
@pytest.mark.parametrize(
    "crash", ["crashed", "dropped", Response(b"Timed out", 504), completion("(A)", finish="aborted")]
)
def test_a_prompt_that_always_crashes_is_failed_while_others_are_answered(serve, connect, crash, retries):
    model = connect(server := serve(script=only_for("001", crash)), retries=retries, cache=True)
    replies = model.generate(batch(3, 2))
    assert [reply.status for reply in replies] == ["ok", "ok", "failed", "failed", "ok", "ok"]
    assert replies[2].error and not replies[2].text
    server.script = None
    texts(model.generate(batch(3, 2)))


def test_a_run_finishes_in_spite_of_such_a_prompt(serve, command, tmp_path):
    server = serve(script=lambda body: "crashed" if body["messages"] == server.requests[0]["messages"] else None)
    assert command(server, "--retries", 1)[0] == 0
    assert "Something broke" in (tmp_path / "run/replies.jsonl").read_text()


def test_an_outage_fails_no_prompt(serve, connect):
    server = serve(script=lambda body: "crashed" if len(server.requests) > 2 else None)
    replies = connect(server, concurrency=1, retries=4).generate(batch(5))
    assert [reply.status for reply in replies] == ["ok"] * 2 + ["pending"] * 3


@pytest.mark.parametrize("retries", [1, 10])
@pytest.mark.parametrize("field", ["logprobs", "n", "min_p"])
def test_a_field_that_always_draws_a_500_is_given_up(serve, connect, field, retries):
    server = serve(script=lambda body: "crashed" if field in body else None)
    model = connect(server, retries=retries)
    texts(model.generate([ask(str(index), sample, letter_logprobs=True) for index in range(6) for sample in (0, 1)]))
    assert any(f"`{field}`" in note for note in model.notes())
    assert {"logprobs", "min_p"} - server.requests[-1].keys() <= {field}


def test_a_prompt_that_crashes_only_with_logprobs_is_answered_without(serve, connect):
    server = serve(script=lambda body: ("logprobs" in body and only_for("bad", "crashed")(body)) or None)
    model = connect(server, retries=1, concurrency=1)
    texts(model.generate([ask(text, letter_logprobs=True) for text in ("bad", "good")]))
    assert model.notes() == [LOGPROBS_LOST] and server.requests[-1]["logprobs"]


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "max_tokens=2048 cannot be greater than max_model_len=max_total_tokens=1024."),
        (400, "max_tokens is too large: 2048. This model supports at most 1024 completion tokens."),
        (400, "input length and `max_tokens` exceed context limit: 900 + 2048 > 2000"),
        (400, "max_tokens: 2048 > 1024, which is the maximum allowed number of output tokens"),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 1024]"),
        (400, "`max_tokens` must be less than or equal to `1024`"),
        (422, "`inputs` tokens + `max_new_tokens` must be <= 2000."),
        (429, "Rate limit on tokens per minute: Limit 2,000, Used 0, Requested 2,900."),
    ],
)
def test_a_cap_that_does_not_fit_is_lowered_and_never_dropped(serve, connect, status, words):
    server = serve(script=lambda body: error(status, words, param="max_tokens") if body["max_tokens"] > 1024 else None)
    model = connect(server)
    texts(model.generate([ask(max_tokens=2048)]))
    assert [body["max_tokens"] for body in server.requests] == [2048, 1024] and model.notes() == [CAP_LOWERED]


def test_a_reply_that_the_context_ended_does_not_ask_for_a_higher_cap(serve, connect):
    model = connect(serve(script=lambda body: completion("I think", finish="length", usage=(4000, 96))))
    (reply,) = model.generate([ask(max_tokens=2048)])
    assert (reply.status, reply.error, model.notes()) == ("truncated", NO_ROOM, [NO_ROOM])


def test_a_run_that_waits_says_why(serve, connect, capsys):
    texts(connect(serve(script=in_turn(error(429, "Slow down.", {"Retry-After": "1"})))).generate([ask()]))
    assert "Waiting 1 s to retry" in (printed := capsys.readouterr().err) and "Slow down." in printed


def test_a_long_silence_is_reported_once(serve, connect, capsys, monkeypatch):
    monkeypatch.setattr("kairos.models.served.model.QUIET_SECONDS", 0.2)
    texts(connect(serve(latency=0.8)).generate([ask()]))
    assert capsys.readouterr().err.count("Waiting for test, which has given no reply") == 1
