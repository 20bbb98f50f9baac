"""Resolving `--model`, identity, adapters, and refusals."""

import json
import shutil
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub.errors import EntryNotFoundError
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoTokenizer

from kairos.agents.decoding import Decoding
from kairos.errors import KairosError
from kairos.models.local import hardware, source, weights
from kairos.models.local.architectures import context_limit, why_unpackable
from kairos.models.local.source import resolve_model
from kairos.records.requests import ScoreRequest
from tests.support.stock import Stock, ask, open_tiny

REQUEST = ScoreRequest(ask("What is it?", "Answer:"), (" water", " light and heat"))


def save_adapter(base, folder, *, trained=True, seed=0):
    stock = Stock(base)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        config = LoraConfig(r=2, target_modules=["q_proj", "v_proj"], init_lora_weights=not trained)
        get_peft_model(stock.network, config).save_pretrained(folder)
    return stock


def edit(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    """Stand in for the Hub: every repository holds the tiny model, except someone/adapter."""
    adapter = tmp_path / "snapshots" / "ada97e2"
    save_adapter(tiny(), adapter)
    edit(adapter / "adapter_config.json", base_model_name_or_path="HuggingFaceTB/SmolLM2-360M-Instruct", revision="v1")

    def download(name, file, revision, **_):
        if name != "someone/adapter":
            return tmp_path / "snapshots" / f"commit-of-{revision}" / file
        if file == "config.json":
            raise EntryNotFoundError(file)
        return adapter / file

    monkeypatch.setattr(source, "hf_hub_download", download)
    monkeypatch.setattr(source, "get_hf_file_metadata", lambda *_, **__: None)
    monkeypatch.setattr(source, "snapshot_download", lambda *_, **__: adapter)
    return adapter


def test_hub_models_are_pinned_and_only_the_smallest_are_scored_by_default(hub):
    names = ("smollm2-135m", "HuggingFaceTB/SmolLM2-360M-Instruct", "smollm2-1.7b", "qwen3-14b")
    assert [resolve_model(name).readout for name in names] == ["score", "score", "generate", "generate"]
    assert resolve_model("qwen3-14b", "v2").fingerprint() == {"base": "Qwen/Qwen3-14B", "revision": "commit-of-v2"}


def test_an_adapter_takes_its_base_revision_and_readout(hub):
    for name in ("someone/adapter", str(hub)):
        found = resolve_model(name)
        assert (found.adapter, found.revision, found.readout) == (hub, "commit-of-v1", "score")
    (hub / "kairos.json").write_text('{"format": 1, "readout": "generate"}')
    assert resolve_model(str(hub)).readout == "generate"
    (hub / "kairos.json").write_text('{"format": 2}')
    with pytest.raises(KairosError, match="format 2"):
        resolve_model(str(hub))


def test_bad_names_are_explained(tiny, tmp_path):
    causes = {"qwen3-14": "Did you mean 'qwen3-14b'", "./runs/gone": "no folder", str(tmp_path): "not a model"}
    for name, cause in causes.items():
        with pytest.raises(KairosError, match=cause):
            resolve_model(name)
    with pytest.raises(KairosError, match="is a folder"):
        resolve_model(str(tiny()), "main")


def test_identity_follows_content_and_not_location(tiny, tmp_path):
    identity = open_tiny(tiny()).identity()
    assert json.loads(json.dumps(identity)) == open_tiny(shutil.copytree(tiny(), tmp_path / "copy")).identity()
    (tmp_path / "copy" / "chat_template.jinja").write_text("{{ messages[0].content }}")
    save_adapter(tiny(), tmp_path / "one")
    save_adapter(tiny(), tmp_path / "two", seed=1)
    models = [open_tiny(folder) for folder in (tiny(), tiny(seed=1), *(tmp_path / n for n in ("copy", "one", "two")))]
    models += [open_tiny(tiny(), dtype="bfloat16"), open_tiny(tiny("qwen3")), open_tiny(tiny("qwen3"), thinking=False)]
    assert len({json.dumps(model.identity()) for model in models}) == len(models)


def test_thinking_raises_the_token_cap_and_an_idle_switch_is_noted(tiny):
    models = [open_tiny(tiny("qwen3"), thinking=thinking) for thinking in (None, False)]
    assert [Decoding().resolve(model).max_tokens for model in models] == [8192, 2048]
    assert "no thinking switch" in open_tiny(tiny(), thinking=True).notes()[0]
    assert open_tiny(tiny()).notes() == []


def test_a_model_too_big_is_refused_before_its_weights_are_fetched(tiny, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny(), tmp_path / "huge", ignore=shutil.ignore_patterns("*.safetensors"))
    edit(folder / "config.json", hidden_size=2**17, intermediate_size=2**20)
    monkeypatch.setattr(weights.AutoModelForCausalLM, "from_pretrained", lambda *_, **__: pytest.fail("Fetched."))
    model = open_tiny(folder)
    assert model.count_tokens(REQUEST.prompt) and model.identity() and "steer" in model.capabilities
    with pytest.raises(KairosError, match=r"needs about 5\d\d\d\.\d GB in float32"):
        model.score([REQUEST])


def test_damaged_and_incomplete_weights_are_refused(tiny, tmp_path):
    file = shutil.copytree(tiny(), tmp_path / "model") / "model.safetensors"
    save_file({key: value for key, value in load_file(tiny() / file.name).items() if "lm_head" not in key}, file)
    with pytest.raises(KairosError, match=r"lm_head\.weight"):
        open_tiny(file.parent).score([REQUEST])
    file.write_bytes(b"cut off")
    with pytest.raises(KairosError, match="cannot be read"):
        open_tiny(file.parent).score([REQUEST])


def test_remote_code_needs_the_flag(tiny, tmp_path):
    folder = shutil.copytree(tiny(), tmp_path / "model")
    edit(folder / "config.json", model_type="novel", auto_map={"AutoConfig": "novel.Config"})
    (folder / "novel.py").write_text("raise SystemExit('This must not run.')")
    with pytest.raises(KairosError, match="--trust-remote-code"):
        open_tiny(folder)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-4), ("bfloat16", 0.2)])
def test_an_adapter_is_applied(tiny, tmp_path, dtype, tolerance):
    expected = save_adapter(tiny(), tmp_path).score(REQUEST)
    assert open_tiny(tmp_path, dtype=dtype).score([REQUEST])[0].logprobs == pytest.approx(expected, abs=tolerance)
    assert Stock(tiny()).score(REQUEST) != pytest.approx(expected, abs=0.4)


def test_an_adapter_that_would_not_apply_is_refused(tiny, tmp_path):
    save_adapter(tiny(), tmp_path)
    edit(tmp_path / "adapter_config.json", lora_alpha=0)
    with pytest.raises(KairosError, match="output is the base model's"):
        open_tiny(tmp_path).score([REQUEST])
    file = tmp_path / "adapter_model.safetensors"
    save_file({key.replace("layers", "blocks"): value.clone() for key, value in load_file(file).items()}, file)
    with pytest.raises(KairosError, match="would not be applied"):
        open_tiny(tmp_path).score([REQUEST])
    edit(tmp_path / "adapter_config.json", base_model_name_or_path=str(tmp_path))
    with pytest.raises(KairosError, match="itself an adapter"):
        open_tiny(tmp_path)


def test_an_untrained_adapter_runs_and_is_noted(tiny, tmp_path):
    save_adapter(tiny(), tmp_path, trained=False)
    model = open_tiny(tmp_path)
    assert model.score([REQUEST]) == open_tiny(tiny()).score([REQUEST])
    assert "untrained" in model.notes()[0]


def test_devices_are_chosen_and_checked(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    first, second = torch.device("cuda:0"), torch.device("cuda:1")
    assert [hardware.choose_devices(name) for name in ("auto", "cuda", "cuda:1")] == [
        [first, second],
        [first],
        [second],
    ]
    for name, cause in (("cuda:2", "sees 2 CUDA devices"), ("gpu", "Choose from")):
        with pytest.raises(KairosError, match=cause):
            hardware.choose_devices(name)
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert hardware.choose_devices("auto") == [second]


@pytest.mark.parametrize(
    ("model_type", "reason"),
    [("qwen3_next", "linear_attention"), ("gpt_oss", "sinks"), ("cohere", "not been checked")],
)
def test_why_an_architecture_cannot_be_packed(model_type, reason):
    assert reason in why_unpackable(AutoConfig.for_model(model_type))


def test_yarn_extends_the_context():
    rope = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 32768, "rope_theta": 1e6}
    assert context_limit(AutoConfig.for_model("qwen2", rope_parameters=rope)) == 131072


def test_the_tokenizer_with_offsets_is_taken_where_mistral_common_is_installed(tiny, monkeypatch):
    load = AutoTokenizer.from_pretrained

    def prefer_mistral_common(*args, mistral_format=None, **options):
        return load(*args, **options) if mistral_format is False else SimpleNamespace(is_fast=False)

    monkeypatch.setattr(AutoTokenizer, "from_pretrained", prefer_mistral_common)
    assert open_tiny(tiny("mistral")).encoder.tokenizer.is_fast
