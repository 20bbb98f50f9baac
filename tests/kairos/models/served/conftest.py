import json
from contextlib import ExitStack

import pytest

from kairos.models.served import caller, servers
from kairos.models.served.model import ServedModel
from kairos.models.settings import ModelSettings, Runtime
from tests.support.cli import kairos_command
from tests.support.server import ChatServer


@pytest.fixture(autouse=True)
def short_waits_and_own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("KAIROS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(caller, "FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr(caller, "LONGEST_BACKOFF_SECONDS", 0.004)
    monkeypatch.setattr(servers, "OUTAGE_SECONDS", 0.1)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(cleanup):
    return lambda **behaviour: cleanup.enter_context(ChatServer(**behaviour))


@pytest.fixture
def connect(cleanup):
    def connect(*chat_servers, name="test", **given):
        settings = {key: given.pop(key) for key in ModelSettings.model_fields if key in given}
        runtime = {"base_url": [server.url for server in chat_servers], "concurrency": 4, **given}
        model = ServedModel(name, ModelSettings(**settings), Runtime(**runtime))
        cleanup.callback(model.close)
        return model

    return connect


@pytest.fixture
def command(tmp_path, questions):
    """Build a small run against a server, and return the exit code and what was printed."""

    def command(server, *flags, out="run", model="openai:test"):
        reach = "--model", model, "--base-url", server.url, "--concurrency", 4
        sizes = "--data", questions, "--limit", 6, "--history-pool", 4, "--out", tmp_path / out
        return kairos_command("build", *reach, *sizes, *flags)

    return command


@pytest.fixture
def manifest(tmp_path):
    return lambda out="run": json.loads((tmp_path / out / "manifest.json").read_text())
