"""Against `transformers serve`, which nobody here wrote."""

import importlib.util
import json
import os
import socket
import subprocess
import sys
import time

import pytest

from kairos.errors import KairosError
from kairos.models.served.usage import CAP_IGNORED
from tests.support.requests import ask
from tests.support.tiny import build_tiny_model


@pytest.fixture
def real_server(tmp_path, cleanup):
    if not all(importlib.util.find_spec(name) for name in ("fastapi", "uvicorn")):
        pytest.skip("transformers serve needs fastapi and uvicorn, from the dev extra")
    folder = str(build_tiny_model(tmp_path / "tiny"))
    # This server samples only if the checkpoint says so, whatever the temperature.
    settings = tmp_path / "tiny" / "generation_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"do_sample": True}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["-m", "transformers.cli.transformers", "serve", folder, "--host", "127.0.0.1", "--port", str(port)]
    env = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1", "HF_HOME": str(tmp_path / "hub")}
    process = cleanup.enter_context(subprocess.Popen([sys.executable, *command, "--device", "cpu"], env=env))
    cleanup.callback(process.kill)
    for _ in range(1200):
        assert process.poll() is None, "transformers serve exited"
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return folder, f"http://127.0.0.1:{port}/v1"
        time.sleep(0.25)
    pytest.fail("transformers serve did not start")


def test_a_real_server_gives_distinct_repeatable_samples(real_server, connect):
    name, url = real_server
    requests = [ask("Which option?", sample, max_tokens=8, temperature=1.0) for sample in range(5)]
    model = connect(name=name, base_url=[url], concurrency=1)
    replies = model.generate(requests)
    assert {reply.status for reply in replies} <= {"ok", "truncated"}
    assert len({reply.text for reply in replies}) == 5
    assert all(reply.prompt_tokens > 0 and reply.completion_tokens > 0 for reply in replies)
    assert CAP_IGNORED not in model.notes()
    assert any("`n`" in note for note in model.notes())
    assert connect(name=name, base_url=[url]).generate(requests[3:4])[0].text == replies[3].text
    with pytest.raises(KairosError, match="no-such-model"):
        connect(name="no-such-model", base_url=[url], retries=0).generate(requests[:1])
