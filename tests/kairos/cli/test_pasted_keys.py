"""Wherever a key is pasted, it is neither stored nor printed."""

import json
import os
from pathlib import Path

import pytest

import kairos
from kairos import KairosError
from kairos.models.settings import ModelSettings
from kairos.peers.sources import ModelSource
from kairos.questions.settings import DataSettings
from tests.support.cli import kairos_command
from tests.support.plugins import installed
from tests.support.scripted import Scripted, noisy, write_questions
from tests.support.server import ChatServer

EXPORTED = "an-exported-secret-of-no-shape"
RECOGNISABLE = [
    "hf_" + "aBcD" * 8 + "eF",
    "sk-proj-" + "Ab3_" * 4 + "x9Z" * 30,
    "sk-ant-api03-" + "q7W" * 30,
    "AIza" + "Sy-9" * 9,
    EXPORTED,
]
SHAPELESS = ["0123456789abcdef" * 2, "hunter2Hunter"]
"""Only their place tells that these are keys."""

MODEL_OPTIONS = [
    "api_key_env=KEY",
    "api-key=KEY",
    "base_url=http://me:KEY@HOST/v1",
    "base_url=http://HOST/v1?key=KEY",
    'extra_body={"top_p":1,"api_key":"KEY"}',
]
MISPLACED_OPTIONS = ["KEY", "timeout=KEY", "base_url=http://HOST/KEY/v1", 'extra_body={"user":"KEY"}']
RUN = "--model openai:test --base-url http://HOST/v1 --data q.jsonl --limit 2 --out out"
NAMING_A_MODEL = [
    f"ecl build {RUN} --peer-model openai:a --peer-model SOURCE",
    f"ecl build {RUN} --reasoning --writer SOURCE",
    f"team {RUN} --worker lead --worker SOURCE",
    "baremem pool collect --data q.jsonl --out out --advisor SOURCE",
    f"challenge {RUN} --critic SOURCE",
    "sweep grid.yaml --out out --set peer_model=openai:a --set peer_model=SOURCE",
]
SETTINGS = [
    ("api_key_env", "KEY"),
    ("api_key", "KEY"),
    ("base_url", "http://me:KEY@HOST/v1"),
    ("base_url", "http://HOST/v1?key=KEY"),
    ("extra_body", '{"api_key":"KEY"}'),
]
MISPLACED_SETTINGS = [("timeout", "KEY"), ("model", "openai:KEY"), ("base_url", "http://HOST/KEY/v1")]


@pytest.fixture(scope="module")
def server():
    with ChatServer() as started, installed("tests.test_outside_protocol:PLUGIN"):
        yield started


@pytest.fixture
def refused(tmp_path, monkeypatch, server):
    """Check that a command, given these files, is refused and leaves no trace of the key."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LAB_KEY", EXPORTED)
    write_questions(Path("q.jsonl"), 20)
    Path("weights").mkdir()
    Path("weights/config.json").write_text("{}")

    def check(key, line, **settings):
        def filled(text):
            return text.replace("HOST", f"127.0.0.1:{server.port}").replace("KEY", key)

        own = {"model": "openai:test", "base_url": "http://HOST/v1", "data": "q.jsonl"} | settings
        Path("grid.yaml").write_text(filled(json.dumps({"models": {"m": own}, "runs": {"r": {"protocol": "ecl"}}})))
        Path("recipe.yaml").write_text(filled(json.dumps({"method": "sft", "model": "weights"} | settings)))
        Path("broken.yaml").write_text(f"api_key_env: {key}: x")
        code, printed = kairos_command(*filled(line).split())
        assert code == 2 and key[-10:] not in printed, (line, printed)
        written = [*Path("out").rglob("*"), *Path(os.environ["KAIROS_CACHE_DIR"]).rglob("*")]
        assert not [path for path in written if path.is_file() and key.encode() in path.read_bytes()], line
        assert not server.requests and not server.probes, line

    return check


@pytest.mark.parametrize("key", RECOGNISABLE + SHAPELESS)
def test_in_a_models_options(refused, key):
    for option in MODEL_OPTIONS + MISPLACED_OPTIONS * (key in RECOGNISABLE):
        for line in NAMING_A_MODEL:
            refused(key, line.replace("SOURCE", f"openai:b,{option}"))
        refused(key, "sweep grid.yaml --out out", peer_model=["openai:a", f"openai:b,{option}"])


@pytest.mark.parametrize("key", RECOGNISABLE + SHAPELESS)
def test_in_flags_grids_and_recipes(refused, key):
    for name, value in SETTINGS + MISPLACED_SETTINGS * (key in RECOGNISABLE):
        refused(key, f"run {RUN} --{name.replace('_', '-')}={value}")
        for command in "sweep grid.yaml", "train recipe.yaml":
            refused(key, f"{command} --out out", **{name: value})
            refused(key, f"{command} --out out --set {name}={value}")
    refused(key, "sweep broken.yaml")


@pytest.mark.parametrize("key", RECOGNISABLE + SHAPELESS)
def test_from_python_before_an_outside_protocol_opens_the_model(refused, key):
    with pytest.raises(KairosError, match="--critic cannot hold a key") as raised:
        kairos.run("out", protocol="challenge", model=Scripted(noisy), critic=f"openai:b,api_key_env={key}")
    assert key not in str(raised.value) and not Path("out").exists()


def test_names_that_resemble_keys_are_taken():
    for text in "hf-internal-testing/tiny-random-LlamaForCausalLM", "/data/hf_datasets_cache/x.csv", "0a1b2c3d4e" * 4:
        assert ModelSettings.parse({"model": text, "revision": text}).model == DataSettings.parse({"data": text}).data
    assert ModelSource.parse("openai:a,api_key_env=LAB_KEY,max_tokens=9").reach == {"api_key_env": "LAB_KEY"}
