import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from kairos.errors import KairosError
from kairos.models.local import packer
from kairos.models.local.tiles import GPU_COSTS
from kairos.records.requests import Bias, EmbedRequest, GenerateRequest, Message, Prompt, ScoreRequest
from tests.support.stock import Stock, ask, floats, open_tiny

OPTIONS = (" water", " light and heat")
ADVICE = ("it is water", "it is water", 'not "it is water" but light')
every_architecture = pytest.mark.parametrize("architecture", ["llama", "qwen3", "phi", "mistral"])


def advised(*values, question="What is it?"):
    text, bias = question, []
    for name, advice, value in zip("XYZ", ADVICE, values, strict=True):
        text += f"\n{name}: "
        bias.append(Bias(0, len(text), len(text) + len(advice), value))
        text += advice
    return ask(text, "Answer:", bias)


PROMPTS = [advised(0, -4.2, -1.5), advised(-4.2, 0, -1.5), advised(0, -4.2, -0.5), advised(0, 0, 0, question="Why?")]
REQUESTS = [ScoreRequest(prompt, OPTIONS) for prompt in PROMPTS]


def logprobs(model, requests=REQUESTS):
    return np.array([result.logprobs for result in model.score(requests)])


@every_architecture
def test_zero_bias_equals_the_stock_model(tiny, architecture):
    request = ScoreRequest(advised(0, 0, 0), OPTIONS)
    expected = Stock(tiny(architecture)).score(ScoreRequest(replace(request.prompt, bias=()), OPTIONS))
    assert open_tiny(tiny(architecture)).score([request])[0].logprobs == pytest.approx(expected, abs=2e-4)


@every_architecture
def test_sdpa_equals_an_eager_reference(tiny, architecture):
    stock, model = Stock(tiny(architecture)), open_tiny(tiny(architecture))
    found = logprobs(model)
    assert found == pytest.approx(np.array([stock.score(request) for request in REQUESTS]), abs=2e-4)
    assert abs(found[0] - found[2]).max() > 0.01
    tokens = model.encoder.encode(PROMPTS[0])
    mean = floats(model.embed([EmbedRequest(PROMPTS[0])])[0].prompt)
    assert mean == pytest.approx(stock.states(tokens.ids, tokens.bias).mean(0), rel=2e-3, abs=1e-3)


@every_architecture
def test_cached_decoding_equals_uncached_beyond_the_window(tiny, architecture):
    requests = [GenerateRequest(prompt, 16, 0.3, seed=1) for prompt in (PROMPTS[0], advised(0, 0, 0))]
    stock = Stock(tiny(architecture))
    steered, unsteered = (reply.text for reply in open_tiny(tiny(architecture)).generate(requests))
    assert [steered, unsteered] == [stock.generate(request) for request in requests]
    assert steered != unsteered


@every_architecture
def test_padded_equals_unpadded(tiny, architecture, monkeypatch):
    requests = [*REQUESTS, ScoreRequest(advised(-1, 0, -2, question="A longer question. " * 9), OPTIONS)]
    model = open_tiny(tiny(architecture))
    alone = []
    for request in requests:
        model.packer.reset(model.packer.tree.limit)
        alone.append(model.score([request])[0].logprobs)
    # A GPU's costs pad tiles of very different sizes into one call.
    monkeypatch.setattr(packer, "CPU_COSTS", replace(GPU_COSTS, tile_rows=40))
    assert logprobs(open_tiny(tiny(architecture)), requests) == pytest.approx(np.array(alone), abs=2e-4)


@every_architecture
def test_a_cached_prefix_is_never_reused_under_another_bias(tiny, architecture):
    model, stock = open_tiny(tiny(architecture)), Stock(tiny(architecture))
    model.score([ScoreRequest(advised(0, 0, 0), (" A",))])
    for prompt in (advised(0, -4.2, 0), advised(0, -4.1, 0)):
        before, tokens = model.packer.computed, model.encoder.encode(prompt)
        request = ScoreRequest(prompt, (" A",))
        assert model.score([request])[0].logprobs == pytest.approx(stock.score(request), abs=2e-4)
        assert model.packer.computed - before == len(tokens) - np.flatnonzero(tokens.bias)[0]


@pytest.mark.parametrize("trusted", range(3))
def test_spans_follow_offsets_when_advisors_repeat_and_quote_each_other(tiny, trusted):
    encoder = open_tiny(tiny()).encoder
    values = [0.0 if advisor == trusted else -1.0 - advisor for advisor in range(3)]
    tokens = encoder.encode(advised(*values))
    assert tokens.ids == encoder.encode(advised(0, 0, 0)).ids
    assert set(tokens.bias) == set(values)
    for name, advice, value in zip("XYZ", ADVICE, values, strict=True):
        if value:
            at = np.flatnonzero(np.array(tokens.bias) == value)
            assert encoder.decode([tokens.ids[index] for index in at]) == f" {advice}"
            assert encoder.decode(tokens.ids[: at[0]]).endswith(f"\n{name}:")
    untouched = encoder.decode([token for token, bias in zip(tokens.ids, tokens.bias, strict=True) if not bias])
    assert f"{'XYZ'[trusted]}: {ADVICE[trusted]}" in untouched


def test_spans_survive_a_trimming_template_a_folded_system_turn_and_wide_characters(tiny):
    template = "{% for m in messages if m.role != 'system' %}[{{ m.content | trim }}]{% endfor %}"
    encoder = open_tiny(tiny(chat_template=template)).encoder
    messages = (Message("system", " 水 is water"), Message("user", "🙂 水 is water \n"))
    tokens = encoder.encode(Prompt(messages, bias=(Bias(0, 0, 2, -1), Bias(1, 7, 14, -2), Bias(1, 3, 3, -3))))
    marked = {value: encoder.decode(np.array(tokens.ids)[np.array(tokens.bias) == value]) for value in set(tokens.bias)}
    assert marked == {-1: "水", -2: " water", 0: "[ is water\n\n🙂 水 is]"}


@pytest.mark.parametrize(
    ("bias", "cause"),
    [(Bias(0, 0, 99, -1), "outside"), (Bias(1, 0, 1, -1), "outside"), (Bias(0, 0, 1, -math.inf), "not finite")],
)
def test_a_bad_bias_is_refused(tiny, bias, cause):
    with pytest.raises(KairosError, match=cause):
        open_tiny(tiny()).score([ScoreRequest(ask("Hello", bias=[bias]), OPTIONS)])


def test_a_template_that_rewrites_steered_text_is_refused(tiny):
    model = open_tiny(tiny(chat_template="{% for m in messages %}{{ m.content | upper }}{% endfor %}"))
    with pytest.raises(KairosError, match="rewrites"):
        model.score(REQUESTS)


@pytest.mark.parametrize(("architecture", "reason"), [("gemma2", "soft-caps"), ("bloom", "ALiBi")])
def test_an_unsupported_architecture_is_refused_and_never_run_unsteered(tiny, architecture, reason):
    model = open_tiny(tiny(architecture))
    assert model.capabilities == {"score", "embed", "continue"}
    with pytest.raises(KairosError, match=reason):
        model.score(REQUESTS)
    with pytest.raises(KairosError, match=reason):
        model.generate([GenerateRequest(PROMPTS[0], 4, 0, seed=0)])


def test_ordinary_padded_calls_to_the_network_keep_their_masks(tiny):
    inputs = {"input_ids": torch.arange(10, 40)[None], "attention_mask": (torch.arange(30) >= 25).long()[None]}
    found, expected = (model(tiny("mistral")).network(**inputs).logits[0, 25:] for model in (open_tiny, Stock))
    assert torch.allclose(found, expected, atol=1e-4)


def test_bfloat16_follows_the_bias(tiny):
    expected = logprobs(open_tiny(tiny()))
    assert logprobs(open_tiny(tiny(), dtype="bfloat16")) == pytest.approx(expected, abs=0.2)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@every_architecture
class TestOnCuda:
    @pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.3)])
    def test_scores_equal_the_reference(self, tiny, architecture, dtype, tolerance):
        stock = Stock(tiny(architecture))
        found = logprobs(open_tiny(tiny(architecture), device="cuda", dtype=dtype))
        assert found == pytest.approx(np.array([stock.score(request) for request in REQUESTS]), abs=tolerance)

    def test_greedy_decoding_equals_the_reference(self, tiny, architecture):
        stock = Stock(tiny(architecture))
        requests = [GenerateRequest(prompt, 16, 0, seed=0) for prompt in PROMPTS]
        replies = open_tiny(tiny(architecture), device="cuda").generate(requests)
        assert [reply.text for reply in replies] == [stock.generate(request) for request in requests]

    def test_samples_do_not_depend_on_the_batch(self, tiny, architecture):
        model = open_tiny(tiny(architecture), device="cuda")
        requests = [GenerateRequest(prompt, 8, 0.7, seed=0, sample=at) for at, prompt in enumerate(PROMPTS)]
        assert model.generate(requests) == [model.generate([request])[0] for request in requests]
