from contextlib import ExitStack

import pytest

from kairos.models.served import caller, servers
from kairos.models.served.model import ServedModel
from kairos.models.settings import ModelSettings, Runtime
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
    def connect(*chat_servers, name="test", thinking=None, **runtime):
        runtime = {"base_url": [server.url for server in chat_servers], "cache": False, "concurrency": 4, **runtime}
        model = ServedModel(name, ModelSettings(thinking=thinking), Runtime(**runtime))
        cleanup.callback(model.close)
        return model

    return connect
