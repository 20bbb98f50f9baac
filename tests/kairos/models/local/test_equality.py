"""The fast path gives what the stock model gives one prompt at a time, in float32."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from kairos.models.local.architectures import PACKABLE
from kairos.records.requests import Bias, EmbedRequest, GenerateRequest, ScoreRequest
from tests.support.stock import Stock, ask, floats, open_tiny
from tests.support.tiny import SLIDING_WINDOW, build_tiny_model

ARCHITECTURES = ["llama", "qwen3", "phi", "mistral", "gpt2", "gemma2", "bloom"]
OPTIONS = (" water", " light and heat", " light and energy", " A", "")
PROMPTS = [
    *(
        ask(f"{history} {question} {peers}", "Answer:")
        for question in ("What is it?", "Which of the plants can change?")
        for history in ("Round one: you said water, and the agents agree.", "Round one: you said light.")
        for peers in ("I think A.", "I think B, not A.")
    ),
    ask("Unrelated"),
    ask("Unrelated"),
    ask("Unrelated", "Answer: "),
]
REQUESTS = [ScoreRequest(prompt, OPTIONS) for prompt in PROMPTS]


def logprobs(results):
    return np.array([result.logprobs for result in results])


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_scores(tiny, architecture):
    stock = Stock(tiny(architecture))
    expected = np.array([stock.score(request) for request in REQUESTS])
    for batch_tokens in (7, 512):
        found = open_tiny(tiny(architecture), batch_tokens=batch_tokens).score(REQUESTS)
        assert logprobs(found) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_samples(tiny, architecture):
    requests = [
        GenerateRequest(prompt, 4 + index, temperature, seed=3, sample=sample)
        for index, prompt in enumerate(PROMPTS[5:9])
        for sample, temperature in enumerate((0, 0.7, 0.7))
    ]
    stock = Stock(tiny(architecture))
    replies = open_tiny(tiny(architecture)).generate(requests)
    assert [reply.text for reply in replies] == [stock.generate(request) for request in requests]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_hidden_states(tiny, architecture):
    model, stock = open_tiny(tiny(architecture), batch_tokens=40), Stock(tiny(architecture))
    model.score(REQUESTS[:1])
    requests = [EmbedRequest(prompt, (" water", "light and heat")) for prompt in (PROMPTS[0], PROMPTS[-1])]
    for request, found in zip(requests, model.embed(requests), strict=True):
        job = model.encoder.branch(request.prompt, request.continuations)
        assert floats(found.prompt) == pytest.approx(stock.states(job.prompt.ids).mean(0), rel=2e-3, abs=1e-3)
        for ids, state in zip(job.continuations, found.continuations, strict=True):
            expected = stock.states(job.prompt.ids[: job.shared] + ids)[-1]
            assert floats(state) == pytest.approx(expected, rel=2e-3, abs=1e-3)


MIXED = {"sliding_window": SLIDING_WINDOW, "layer_types": ["sliding_attention", "full_attention", "sliding_attention"]}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
VARIANTS = {
    "gemma": {"head_dim": 8},
    "gemma3_text": {"head_dim": 8, **MIXED},
    "granite": {
        "logits_scaling": 3.0,
        "attention_multiplier": 0.9,
        "embedding_multiplier": 2.0,
        "residual_multiplier": 0.5,
    },
    "olmo3": MIXED,
    "ministral": {"head_dim": 8, **MIXED},
    "mixtral": {"sliding_window": SLIDING_WINDOW},
    "phi3": {"sliding_window": SLIDING_WINDOW},
    "qwen2": {"use_sliding_window": True, **MIXED},
    "qwen3": {"use_sliding_window": True, **MIXED},
    "qwen3_moe": {"use_sliding_window": True, "sliding_window": SLIDING_WINDOW, **EXPERTS},
    "smollm3": {"use_sliding_window": True, "no_rope_layers": [1, 0, 1], **MIXED},
}


@pytest.mark.parametrize("model_type", sorted(PACKABLE - {"llama", "mistral", "gpt2"}))
def test_every_packable_model_type(tmp_path, model_type):
    folder = build_tiny_model(tmp_path, "llama", model_type=model_type, **VARIANTS.get(model_type, {}))
    assert_equals_stock_steered_or_not(folder)


def test_the_text_side_of_multimodal_gemma_3(tmp_path):
    text = AutoConfig.from_pretrained(build_tiny_model(tmp_path, model_type="gemma3_text", **VARIANTS["gemma3_text"]))
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    vision |= {"image_size": 28, "patch_size": 14}
    config = AutoConfig.for_model(
        "gemma3", text_config=text.to_dict(), vision_config=vision, mm_tokens_per_image=4, initializer_range=0.2
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    assert type(open_tiny(tmp_path).network).__name__ == "Gemma3ForConditionalGeneration"
    assert_equals_stock_steered_or_not(tmp_path)


def assert_equals_stock_steered_or_not(folder):
    model, stock = open_tiny(folder), Stock(folder)
    steered = replace(PROMPTS[0], bias=(Bias(0, 50, 68, -3.0),))
    requests = [*REQUESTS[:2], ScoreRequest(steered, OPTIONS)]
    found = logprobs(model.score(requests))
    assert found == pytest.approx(np.array([stock.score(request) for request in requests]), abs=2e-4)
    assert abs(found[0] - found[2]).max() > 0.01
    sampled = GenerateRequest(steered, SLIDING_WINDOW + 2, 0.7, seed=0)
    assert model.generate([sampled])[0].text == stock.generate(sampled)
    mean = floats(model.embed([EmbedRequest(PROMPTS[0])])[0].prompt)
    assert mean == pytest.approx(stock.states(model.encoder.encode(PROMPTS[0]).ids).mean(0), rel=2e-3, abs=1e-3)


def test_longrope_is_packed_only_below_its_switch(tmp_path):
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4, "rope_theta": 1e4}
    folder = build_tiny_model(tmp_path, "phi", rope_parameters=rope, original_max_position_embeddings=30)
    model, stock = open_tiny(folder), Stock(folder)
    requests = [REQUESTS[0], REQUESTS[-2]]
    found = model.score(requests)
    assert found[1].prompt_tokens < model.packer.computed < 30 < found[0].prompt_tokens
    assert logprobs(found) == pytest.approx(np.array([stock.score(request) for request in requests]), abs=2e-4)
