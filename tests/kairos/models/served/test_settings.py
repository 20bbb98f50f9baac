"""A run records only settings that the server applies. Hosted providers' dialects are tested without a connection."""

import pytest

from kairos.errors import KairosError
from kairos.models.served.caller import CONTEXT_EXCEEDED
from kairos.models.served.dialect import OWN_TEMPERATURE, Dialect
from kairos.models.served.endpoints import GEMINI, OPENAI, OPENROUTER, OTHER, read_url
from kairos.models.served.servers import CONTEXT_UNKNOWN, Server
from kairos.models.settings import ModelSettings
from kairos.peers.sources import ModelSource
from tests.support.requests import ask, texts
from tests.support.server import completion, error

ON, OFF, LOW = {"thinking": True}, {"thinking": False}, {"reasoning_effort": "low"}


def owned_by(owner):
    return {"models": [{"id": "test", "owned_by": owner}]}


def dialect(where, model="m", **settings):
    made = Dialect(model, OTHER if isinstance(where, str) else where, ModelSettings(**settings))
    made.vendor = where if isinstance(where, str) else ""
    return made


@pytest.mark.parametrize("vendor", ["anthropic", "deepseek"])
def test_a_vendor_is_known_by_its_host(vendor):
    assert Server(read_url(f"https://api.{vendor}.com")).vendor == vendor
    assert not Server(read_url("https://gateway.example"), entry={"owned_by": vendor}).vendor


@pytest.mark.parametrize(
    ("where", "settings", "fields"),
    [
        ("deepseek", OFF, {"thinking": {"type": "disabled"}}),
        ("deepseek", LOW, {"thinking": {"type": "enabled"}, **LOW}),
        ("deepseek", {"reasoning_effort": "none"}, {"thinking": {"type": "disabled"}}),
        ("anthropic", ON, {"thinking": {"type": "enabled", "budget_tokens": 3000}}),
        ("anthropic", OFF, {"thinking": {"type": "disabled"}}),
        ("vllm", LOW, LOW),
        ("llamacpp", LOW, {"chat_template_kwargs": {"enable_thinking": True, **LOW}}),
        (OPENAI, LOW, LOW),
        (OPENROUTER, LOW, {"reasoning": {"effort": "low"}}),
    ],
)
def test_thinking_and_effort_are_sent_in_each_dialect(where, settings, fields):
    body = dialect(where, **settings).body(ask(max_tokens=4000), 1, 1)
    assert {name: value for name, value in body.items() if "think" in str([name, value]) or "reason" in name} == fields


@pytest.mark.parametrize(
    ("where", "model", "settings", "cause"),
    [
        (GEMINI, "gemini-3.1-pro-preview", OFF, "told not to"),
        (GEMINI, "gemini-3.8-flash", {"reasoning_effort": "none"}, "told not to"),
        (OPENROUTER, "google/gemini-2.5-pro", OFF, "told not to"),
        (GEMINI, "gemini-3.8-flash", {"extra_body": {"top_p": 0.9}}, "ignores `top_p`"),
        ("anthropic", "claude", LOW, "ignores --reasoning-effort"),
        ("deepseek", "m", {"reasoning_effort": "medium"}, "low, high or max"),
        ("ollama", "m", {"extra_body": {"top_k": 20}}, "ignores `top_k`"),
        ("vllm", "m", OFF | {"extra_body": {"chat_template_kwargs": {"enable_thinking": True}}}, "contradicts"),
    ],
)
def test_what_a_provider_is_known_to_ignore_is_refused(where, model, settings, cause):
    with pytest.raises(KairosError, match=cause):
        dialect(where, model, **settings).check({}, thought=False)


@pytest.mark.parametrize(
    ("where", "model", "settings", "takes"),
    [
        ("deepseek", "deepseek-v4-pro", {}, False),
        ("deepseek", "deepseek-v4-pro", OFF, True),
        ("deepseek", "deepseek-chat", {}, True),
        ("vllm", "deepseek-ai/DeepSeek-V3.2", ON, True),
        *((GEMINI, f"gemini-{name}", {}, False) for name in ("3.5-flash-lite", "3.6-flash", "4-pro", "flash-latest")),
        *((GEMINI, f"gemini-{name}", {}, True) for name in ("2.5-flash-lite", "3.1-pro-preview", "3.5-flash")),
    ],
)
def test_which_models_take_a_temperature(where, model, settings, takes):
    spoken = dialect(where, model, **settings)
    assert ("temperature" in spoken.body(ask(), 1, 1), OWN_TEMPERATURE not in spoken.notes()) == (takes, takes)


def test_openrouters_listing_says_what_a_model_takes():
    spoken = dialect(OPENROUTER, **LOW)
    spoken.supported = ["max_tokens", "seed"]
    assert OWN_TEMPERATURE in spoken.notes()
    with pytest.raises(KairosError, match="ignores --reasoning-effort"):
        spoken.check({}, thought=False)


@pytest.mark.parametrize("flags", [(), ("--thinking",)])
@pytest.mark.parametrize("behaviour", [{"reject": ("temperature",)}, owned_by("deepseek")])
def test_a_temperature_that_does_not_hold_is_refused_or_if_a_default_replaced(
    serve, command, manifest, tmp_path, behaviour, flags
):
    server = serve(**behaviour)
    code, printed = command(server, *flags, "--temperature", 0.7)
    assert code == 2 and "would not apply --temperature 0.7" in printed
    assert not server.requests and not (tmp_path / "run/manifest.json").exists()
    assert [command(server, *flags)[0] for _ in range(2)] == [0, 0] and server.repeats == 0
    assert manifest()["settings"]["temperature"] == 1 and OWN_TEMPERATURE in manifest()["notes"]


def test_a_run_that_has_begun_keeps_its_temperature(serve, command, manifest):
    server = serve()
    assert command(server, "--temperature", 0.7, "--max-tokens-total", 200, "--concurrency", 1)[0] == 3
    server.reject = ("temperature",)
    assert command(server, "--temperature", 0.7)[0] == 0
    assert server.repeats == 0 and manifest()["environment"]["own_temperature"]


@pytest.mark.parametrize(
    ("behaviour", "flags", "cause"),
    [
        (owned_by("anthropic"), ["--temperature", 1.5], "samples at 1"),
        ({"answer": lambda body, rng: "<think>So.</think>(B)"}, ["--no-thinking"], "told not to"),
        ({"script": lambda body: completion("(B)", reasoning="So.")}, ["--no-thinking"], "told not to"),
        ({"reject": ("reasoning_effort",)}, ["--reasoning-effort", "low"], "refuses that --reasoning-effort"),
        ({"reject": ("top_k",)}, ["--extra-body", '{"top_k": 20}'], "refuses `top_k`"),
        ({"reject": ("max_tokens", "max_completion_tokens")}, ["--max-tokens", 99], "Leave --max-tokens out"),
        ({}, ["--dtype", "float16"], "chooses the weights"),
        ({}, ["--reasoning-effort", "low", "--readout", "letter"], "would not apply"),
        ({}, ["--reasoning-effort", "low", "--no-thinking"], "contradicts"),
        ({}, ["--extra-body", '{"temperature": 0}'], "Use --temperature"),
        *(({}, ["--extra-body", text], "JSON object") for text in ("top_p=1", "[1]", '{"a": NaN}', '{"a":' * 9999)),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, list) else "",
)
def test_a_setting_that_would_not_hold_is_never_recorded(serve, command, tmp_path, behaviour, flags, cause):
    code, printed = command(serve(treats_probe_alike=True, **behaviour), *flags)
    assert code == 2 and cause in printed and not (tmp_path / "run/manifest.json").exists()


def test_effort_and_further_fields_are_sent_recorded_and_fixed(serve, command, manifest):
    server, fields = serve(), {"top_p": 0.9, "custom": {"depth": [1, 2]}}
    flags = "--reasoning-effort", "low", "--extra-body", '{"top_p": 0.9, "custom": {"depth": [1, 2]}}'
    assert command(server, *flags)[0] == 0
    assert all(body.items() >= (fields | LOW).items() for body in server.requests)
    assert manifest()["settings"].items() >= (LOW | {"extra_body": fields}).items()
    code, printed = command(server, *flags[:2])
    assert code == 2 and "--extra-body was" in printed


def test_only_a_run_that_uses_them_has_another_identity(serve, connect):
    server = serve()
    assert connect(server, extra_body="{}").identity() == {"backend": "served", "model": "test", "thinking": None}
    for settings in [{}, LOW, {"extra_body": {"top_p": 0.9}}] * 2:
        connect(server, cache=True, **settings).generate([ask()])
    assert len(server.requests) == 3


def test_a_peer_takes_them_as_options():
    peer = ModelSource.parse('openai:a,extra_body={"top_p": 0.9, "stop": ["a", "b"]},reasoning-effort=low').settings
    assert peer.request_fields() == LOW | {"extra_body": {"top_p": 0.9, "stop": ["a", "b"]}}


def test_a_newer_claude_is_asked_to_think_adaptively(serve, connect):
    def script(body):
        return error(400, '"thinking.type.enabled" is not supported.') if "budget_tokens" in body["thinking"] else None

    server = serve(script=script, **owned_by("anthropic"))
    texts(connect(server, **ON).generate([ask()]))
    assert server.requests[-1]["thinking"] == {"type": "adaptive"} and "top_p" not in server.requests[-1]


def test_a_forced_answer_falls_back_on_the_users_effort_where_thinking_cannot_be_skipped(serve, connect):
    refusal = error(400, "Bad reasoning_effort.")
    ollama = serve(script=lambda body: refusal if body["reasoning_effort"] == "none" else None, **owned_by("library"))
    texts(connect(ollama, **LOW).generate([ask(answer_now=True)]))
    assert [body["reasoning_effort"] for body in ollama.requests] == ["none", "low"]


def test_ollama_is_not_credited_with_what_it_drops(serve, connect):
    model = connect(server := serve(**owned_by("library")))
    texts(model.generate([ask()]))
    assert not {"top_k", "min_p"} & server.requests[0].keys()
    assert "ignores `min_p`, `repetition_penalty`, `top_k`" in str(model.notes()) and CONTEXT_UNKNOWN in model.notes()


@pytest.mark.parametrize(
    ("words", "usage", "status"), [(3000, (4000, 9), "ok"), (3000, (4090, 9), "failed"), (5000, (3500, 9), "failed")]
)
def test_a_reply_that_overran_ollamas_context_is_no_answer(serve, connect, words, usage, status):
    loaded = {"/api/ps": {"models": [{"name": "test:latest", "context_length": 4096}]}}
    model = connect(serve(script=lambda body: completion("(B)", usage=usage), routes=loaded, **owned_by("library")))
    assert model.generate([ask("word " * words)])[0].status == status
    assert (CONTEXT_EXCEEDED in model.notes()) == (status == "failed")
