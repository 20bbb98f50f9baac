import os
import platform
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.scripted import write_questions

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
if platform.machine() == "x86_64":
    # Keeps --dtype auto at float32, in which results repeat exactly, on a processor that has bfloat16 too.
    os.environ["ATEN_CPU_CAPABILITY"] = "avx2"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_keys_and_a_private_cache(tmp_path_factory, monkeypatch):
    for name in [name for name in os.environ if name.endswith("_API_KEY") or name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KAIROS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def shared():
    """The folder of real benchmark samples beside the checkout, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no ../shared folder")
    return folder


@pytest.fixture
def questions(tmp_path):
    """A file of 400 questions for the scripted models."""
    return write_questions(tmp_path / "questions.jsonl", 400, categories=("first", "second"))
