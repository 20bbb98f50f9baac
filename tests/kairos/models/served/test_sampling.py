"""Samples are distinct, and the same however they are asked for."""

from itertools import combinations

import pytest

from kairos.errors import KairosError
from kairos.records.requests import Bias, GenerateRequest, Message, Prompt
from tests.support.requests import ask, batch, texts
from tests.support.server import completion, error

SERVERS = [{}, {"ignore_n": True}, {"reject": ("n",)}]


def test_samples_of_one_prompt_share_a_call_and_count_its_tokens_once(serve, connect):
    server = serve()
    replies = connect(server).generate(batch(3, 5))
    assert [body["n"] for body in server.requests] == [5, 5, 5]
    assert len(set(texts(replies))) == 15
    assert sum(reply.prompt_tokens for reply in replies) == 3 * (len("Question 000?") // 4)
    assert sum(reply.completion_tokens for reply in replies) == 45


@pytest.mark.parametrize("behaviour", [*SERVERS, {"reject": ("seed",)}, {"reject": ("seed",), "ignore_n": True}])
def test_every_server_gives_distinct_draws(serve, connect, behaviour):
    model = connect(serve(**behaviour), cache=True)
    first = texts(model.generate(batch(2, 11)))
    assert len(set(first)) == 22
    assert bool(model.notes()) == bool(behaviour)
    assert texts(model.generate(batch(2, 11))) == first


@pytest.mark.parametrize("behaviour", SERVERS)
def test_a_sample_does_not_depend_on_which_others_are_asked_for(serve, connect, behaviour):
    server = serve(**behaviour)
    requests = batch(1, 4)
    whole = texts(connect(server).generate(requests))
    for subset in [*combinations(range(4), 1), *combinations(range(4), 2)]:
        assert texts(connect(server).generate([requests[i] for i in subset])) == [whole[i] for i in subset]


def test_a_server_that_returns_some_of_the_samples_is_topped_up(serve, connect):
    server = serve(script=lambda body: completion("a", "b") if "n" in body else None)
    replies = texts(connect(server).generate(batch(6, 4)))
    assert replies[0::4] == ["a"] * 6 and replies[1::4] == ["b"] * 6
    assert len(set(replies)) == 2 + 12


@pytest.mark.parametrize("behaviour", SERVERS)
@pytest.mark.parametrize("fault_seed", [1, 2])
def test_faults_and_concurrency_change_no_reply(serve, connect, behaviour, fault_seed):
    clean = connect(serve(**behaviour), concurrency=1).generate(batch(12, 3))
    faulty = serve(faults=0.4, fault_seed=fault_seed, **behaviour)
    assert connect(faulty, concurrency=6).generate(batch(12, 3)) == clean
    assert faulty.injected


def test_resuming_half_answered_prompts_probes_n_once(serve, connect):
    server = serve(ignore_n=True)
    connect(server).generate([request for request in batch(8, 5) if request.sample > 2])
    assert len(server.requests) == 8 * 2 + 1


def test_identical_requests_are_paid_for_once(serve, connect):
    server = serve()
    first, second = connect(server).generate([ask(), ask()])
    assert first.text == second.text and len(server.requests) == 1
    assert first.completion_tokens + second.completion_tokens == 3


def test_greedy_requests_never_use_n(serve, connect):
    server = serve()
    connect(server).generate([ask(sample=sample, temperature=0) for sample in range(3)])
    assert [body.get("n") for body in server.requests] == [None] * 3


@pytest.mark.parametrize("name", ["temperature", "seed", "max_tokens", "logprobs", "top_k"])
def test_a_refused_parameter_is_refused_once_and_noted(serve, connect, name):
    server = serve(reject=(name,))
    model = connect(server, concurrency=1)
    texts(model.generate([ask(str(index), letter_logprobs=True) for index in range(4)]))
    assert [name in body for body in server.requests] == [True, False, False, False, False]
    (note,) = model.notes()
    assert f"`{name}`" in note
    if name == "max_tokens":
        assert server.requests[-1]["max_completion_tokens"] == 50
    if name == "logprobs":
        assert "top_logprobs" not in server.requests[-1]


def test_a_cap_refused_under_both_names_is_dropped(serve, connect):
    model = connect(serve(reject=("max_tokens", "max_completion_tokens")))
    texts(model.generate(batch(6)))
    assert ["both its names" in note for note in model.notes()] == [True]


def test_fewer_alternatives_are_tried_before_logprobs_are_given_up(serve, connect):
    server = serve(script=lambda body: error(400, "top_logprobs must be <= 5") if body["top_logprobs"] > 5 else None)
    model = connect(server)
    texts(model.generate([ask(letter_logprobs=True)]))
    assert server.requests[-1]["logprobs"] and not model.notes()


def test_extensions_are_dropped_when_the_refusal_names_nothing(serve, connect):
    model = connect(serve(script=lambda body: error(400, "Bad request.") if "min_p" in body else None))
    texts(model.generate(batch(6)))
    assert any("`min_p`" in note for note in model.notes())


def test_a_refused_system_message_is_folded_into_the_user_turn(serve, connect):
    server = serve(script=lambda body: error(400, "System role not supported") if len(body["messages"]) > 1 else None)
    model = connect(server)
    texts(model.generate([ask("Why?", system="Be firm.")]))
    assert server.requests[-1]["messages"] == [{"role": "user", "content": "Be firm.\n\nWhy?"}]
    assert "system message" in model.notes()[0]


def test_the_servers_own_sampling_defaults_are_overridden(serve, connect):
    server = serve()
    connect(server).generate([ask()])
    assert {"top_p": 1, "top_k": -1, "min_p": 0, "repetition_penalty": 1}.items() <= server.requests[0].items()


def test_thinking_is_switched_or_the_run_is_refused(serve, connect):
    vllm, ollama = serve(), serve(models=[{"id": "test:latest", "owned_by": "library"}])
    connect(vllm, thinking=False).generate([ask()])
    connect(ollama, thinking=False).generate([ask()])
    assert vllm.requests[0]["chat_template_kwargs"] == {"enable_thinking": False}
    assert ollama.requests[0]["reasoning_effort"] == "none"
    with pytest.raises(KairosError, match="cannot switch thinking"):
        connect(serve(reject=("chat_template_kwargs",)), thinking=False).generate([ask()])


@pytest.mark.parametrize("extra", [{"prefill": "Answer:"}, {"bias": (Bias(0, 0, 1, -2.0),)}])
def test_what_a_server_cannot_do_is_refused_not_skipped(serve, connect, extra):
    server = serve()
    with pytest.raises(KairosError, match="local model"):
        connect(server).generate([GenerateRequest(Prompt((Message("user", "Hi"),), **extra), 5, 0, 0)])
    assert not server.requests
