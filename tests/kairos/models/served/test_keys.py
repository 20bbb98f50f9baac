"""Rules about hosted providers are tested as pure functions: nothing here connects to one."""

import json

import pytest

from kairos.errors import KairosError
from kairos.keys import is_pasted_key
from kairos.models.served.cache import cache_folder
from kairos.models.served.dialect import Dialect
from kairos.models.served.endpoints import AZURE, GEMINI, OPENAI, OPENROUTER, find_endpoints
from kairos.models.settings import ModelSettings, Runtime
from tests.support.requests import ask, texts
from tests.support.server import Response, completion, error

ENV = {
    "OPENAI_API_KEY": "openai-secret",
    "AZURE_OPENAI_API_KEY": "azure-secret",
    "GEMINI_API_KEY": "gemini-secret",
    "OPENROUTER_API_KEY": "router-secret",
    "LAB_KEY": "lab-secret",
}


@pytest.mark.parametrize(
    ("model", "given", "url", "key"),
    [
        ("gpt-5.2", None, "https://api.openai.com/v1", "openai-secret"),
        ("gemini-3.8-flash", None, "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-secret"),
        ("gpt-5", "https://lab.openai.azure.com", "https://lab.openai.azure.com/openai/v1", "azure-secret"),
        ("a/b", "https://OpenRouter.ai/api/v1/", "https://openrouter.ai/api/v1", "router-secret"),
        ("gpt-5", "http://localhost:8000/v1/chat/completions", "http://localhost:8000/v1", ""),
        ("gpt-5", "http://[::1]:8000", "http://[::1]:8000/v1", ""),
        ("gpt-5", "https://api.openai.com.example.org/v1", "https://api.openai.com.example.org/v1", ""),
        ("gpt-5", "https://notopenrouter.ai/v1", "https://notopenrouter.ai/v1", ""),
    ],
)
def test_each_host_gets_only_its_own_key(model, given, url, key):
    (endpoint,) = find_endpoints(model, [given] if given else [], None, ENV)
    assert (endpoint.url, endpoint.key) == (url, key)
    assert "secret" not in repr(endpoint)


def test_the_openai_librarys_base_url_variable_keeps_its_key_company():
    (proxy,) = find_endpoints("gpt-5", [], None, {**ENV, "OPENAI_BASE_URL": "https://proxy.example/v1"})
    assert (proxy.url, proxy.key) == ("https://proxy.example/v1", "openai-secret")
    (router,) = find_endpoints("a/b", [], None, {**ENV, "OPENAI_BASE_URL": "https://openrouter.ai/api/v1"})
    assert router.key == "router-secret"


@pytest.mark.parametrize(
    ("urls", "variable", "message"),
    [
        (["https://openrouter.ai/api/v1"], "OPENAI_API_KEY", "is for OpenAI"),
        (["https://other.example/v1"], "GEMINI_API_KEY", "is for Gemini"),
        (["https://api.openai.com/v1", "http://localhost/v1"], "LAB_KEY", "same model"),
        (["http://api.openai.com/v1"], None, "https"),
        (["https://me:secret@host.example/v1"], None, "password"),
        (["https://host.example/v1?key=secret"], None, "query"),
        (["https://lab.openai.azure.com/openai/deployments/x"], None, "/openai/v1"),
        (["localhost:8000"], None, "whole address"),
        (["http://localhost:port/v1"], None, "whole address"),
        (["http://localhost/v1"], "UNSET_KEY", "UNSET_KEY is not set"),
        (["http://localhost/v1"], "sk-secret", "not a key"),
        ([], None, "Say where"),
    ],
)
def test_unsafe_or_incomplete_settings_are_refused_without_quoting_secrets(urls, variable, message):
    with pytest.raises(KairosError, match=message) as raised:
        find_endpoints("org/model", urls, variable, ENV)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("env", [{}, {"OPENAI_API_KEY": "two\nsecret lines"}, {"GEMINI_API_KEY": "secret"}])
def test_a_hosted_model_needs_its_key_before_any_work(env):
    with pytest.raises(KairosError, match="OPENAI_API_KEY") as raised:
        find_endpoints("gpt-5.2", [], None, env)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("provider", "fields"),
    [
        (OPENAI, {"max_completion_tokens", "reasoning_effort"}),
        (AZURE, {"max_completion_tokens", "reasoning_effort"}),
        (GEMINI, {"max_tokens", "reasoning_effort"}),
        (OPENROUTER, {"max_tokens", "reasoning"}),
    ],
)
def test_hosted_providers_get_a_minimal_request(provider, fields):
    body = Dialect("m", provider, ModelSettings(thinking=False)).body(ask(), 1, 1)
    assert set(body) == {"model", "messages", "temperature", "seed"} | fields


def test_a_local_server_sees_nothing_from_the_openai_variables(serve, connect, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: secret\nAuthorization: Bearer secret")
    server = serve()
    texts(connect(server).generate([ask()]))
    assert "secret" not in str(server.headers) and "authorization" not in server.headers[0]


def test_a_named_key_is_sent_and_recorded_nowhere(serve, connect, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "lab-secret")
    refusal = error(400, "Context length passed, holder of lab-secret.")
    server = serve(api_key="lab-secret", script=lambda body: refusal if body["max_tokens"] == 9 else None)
    model = connect(server, api_key_env="LAB_KEY", cache=True)
    replies = model.generate([ask(), ask(max_tokens=9)])
    assert [reply.status for reply in replies] == ["ok", "failed"]
    assert "secret" not in str([replies, model.identity(), model.environment(), model.notes()])
    assert not any(b"secret" in path.read_bytes() for path in cache_folder().iterdir())
    assert server.url in str(model.environment()) and server.url not in str(model.identity())


def test_a_wrong_or_missing_key_is_fatal_and_not_echoed(serve, connect, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "wrong-secret")
    server = serve(api_key="right")
    with pytest.raises(KairosError, match="Check the key in LAB_KEY") as raised:
        connect(server, api_key_env="LAB_KEY").generate([ask()])
    assert "secret" not in str(raised.value) + str(raised.value.__context__)
    with pytest.raises(KairosError, match="--api-key-env"):
        connect(server).generate([ask()])


PASTED = [
    "hf_" + "aB" * 17,
    "hf_abcdef",
    "gsk_" + "x7" * 26,
    "AIza" + "Sy" * 17,
    "sk-proj-abc",
    "0123456789abcdef" * 2,
    "0123456789ABCDEF"[::-1] * 2,
    "Bearer abc",
    "LAB_KEY=abc",
    "HUNTER2",
]


@pytest.mark.parametrize("text", PASTED)
def test_a_pasted_key_is_refused_unquoted_before_anything_is_written(serve, command, tmp_path, monkeypatch, text):
    monkeypatch.setenv("ANYTHING", "HUNTER2")
    code, printed = command(serve(), "--api-key-env", text)
    assert is_pasted_key(text) and code == 2 and "not a key" in printed and text not in printed
    assert not (tmp_path / "run").exists()
    with pytest.raises(KairosError) as raised:
        Runtime(api_key_env=text)
    assert text not in str(raised.value)


@pytest.mark.parametrize("name", ["HF_TOKEN", "AZURE_OPENAI_API_KEY_2", "GSK_KEY", "my_key", "hf_token", "myServer"])
def test_a_variables_name_is_no_key_whether_or_not_it_is_set(name):
    assert not is_pasted_key(name, {"myServer": "x"})


@pytest.mark.parametrize(
    "fields",
    [
        {"api_key": "hunter2"},
        {"extra_headers": {"X-Auth": "hunter2"}},
        {"metadata": [{"Authorization": "hunter2"}]},
        {"user": "hf_hunter2hunter2hunter2"},
        {"user": "me and lab-hunter2"},
        {"api_base": "https://me:hunter2@host.example"},
    ],
)
def test_further_request_fields_cannot_hold_a_key(monkeypatch, fields):
    monkeypatch.setenv("LAB_KEY", "lab-hunter2")
    for given in fields, json.dumps(fields):
        with pytest.raises(KairosError, match="cannot hold a key") as raised:
            ModelSettings.parse({"extra_body": given})
        assert "hunter2" not in str(raised.value)


def test_keys_that_a_server_echoes_are_stored_nowhere(serve, command, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB", "lab/secret")
    monkeypatch.setenv("OTHER_TOKEN", "other-secret")
    said = "lab/secret and other-secret"

    def script(body):
        if body["messages"] == server.requests[0]["messages"]:
            return error(400, f"Flagged: {said}")
        reply = completion(*[f"{said}. Answer: (A)"] * body.get("n", 1), reasoning=said).body | {"model": said}
        return Response(json.dumps(reply).replace("/", "\\/").replace("other", "\\u006fther").encode())

    server = serve(script=script, models=[{"id": "test", "root": said}])
    code, printed = command(server, "--api-key-env", "LAB", "--cache")
    assert code == 0 and "secret" not in printed
    stored = (tmp_path / "run/replies.jsonl").read_text()
    assert "[key] and [key]. Answer: (A)" in stored and "Flagged: [key] and [key]" in stored
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize("placeholder", ["B", "EMPTY", "anything", "1234"])
def test_a_placeholder_key_is_not_blanked_out_of_a_models_words(serve, connect, monkeypatch, placeholder):
    monkeypatch.setenv("LAB_KEY", placeholder)
    text = "**** sk-learn-compatible: anything but EMPTY is 1234, so (B)"
    assert texts(connect(serve(answer=lambda body, rng: text), api_key_env="LAB_KEY").generate([ask()])) == [text]


@pytest.mark.parametrize("name", ["gpt-5", "gpt-5-mini-2025-08-07", "gemini-2.5-pro", "gemini-3-pro-preview"])
def test_a_retired_name_is_refused_only_on_its_makers_api(name):
    with pytest.raises(KairosError, match=f"{name} was retired .* --model openai:NAME"):
        find_endpoints(name, [], None, {})
    assert find_endpoints(name, ["https://lab.openai.azure.com"], None, ENV)
