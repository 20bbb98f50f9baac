"""Batching, the prefix cache, sampling and failures."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
import torch

from kairos.errors import KairosError
from kairos.models.local import decoder
from kairos.models.local.sampling import Sampler, choose
from kairos.models.local.tokens import NO_TOKENS, Draw
from kairos.records.requests import Bias, EmbedRequest, GenerateRequest, ScoreRequest
from tests.support.stock import Stock, ask, open_tiny

PROMPTS = [ask(f"History {block}: {'you said water. ' * 3} Question {n}?") for n in range(4) for block in "AB"]
SCORES = [ScoreRequest(prompt, (" water and light", " water and heat", " A")) for prompt in PROMPTS]
SAMPLES = [GenerateRequest(prompt, 24, 0.7, seed=5, sample=at) for prompt in PROMPTS[:3] for at in range(3)]


def logprobs(results):
    return np.array([result.logprobs for result in results])


def before_forward(model, hook):
    model.network.get_input_embeddings().register_forward_pre_hook(lambda _, inputs: hook(inputs[0].numel()))


def edited(folder, copy, name, **values):
    shutil.copytree(folder, copy)
    (copy / name).write_text(json.dumps(json.loads((copy / name).read_text()) | values))
    return copy


def test_each_distinct_prefix_is_computed_once_in_full_passes(tiny):
    model, sizes, groups = open_tiny(tiny(), batch_tokens=50), [], []
    model.packer.flush()
    before_forward(model, sizes.append)
    results = model.score(SCORES, groups.append)
    jobs = [model.encoder.branch(request.prompt, request.continuations) for request in SCORES]
    fed = [job.prompt.ids + ids[:-1] for job in jobs for ids in job.continuations]
    assert sum(sizes) == len({ids[: end + 1] for ids in fed for end in range(len(ids))})
    assert set(sizes[:-1]) == {50}
    assert len(groups) > 2
    assert sorted(pair for group in groups for pair in group) == list(enumerate(results))
    assert results[0].lengths == tuple(map(len, jobs[0].continuations))
    assert results[0].prompt_tokens == model.count_tokens(PROMPTS[0])


def test_a_prefix_serves_later_calls_of_every_kind(tiny):
    model = open_tiny(tiny())
    replies = model.generate([GenerateRequest(PROMPTS[0], 1, 0.7, seed=0, sample=at) for at in range(5)])
    model.score([ScoreRequest(PROMPTS[0], ("A", "B"))])
    model.embed([EmbedRequest(PROMPTS[0])])
    assert model.packer.computed == model.count_tokens(PROMPTS[0]) == sum(reply.prompt_tokens for reply in replies)


@pytest.mark.parametrize("limit", [1, 100, 140])
def test_a_small_cache_changes_no_result(tiny, limit):
    roomy, cramped = open_tiny(tiny()), open_tiny(tiny(), batch_tokens=32)
    cramped.packer.reset(limit)
    assert logprobs(cramped.score(SCORES)) == pytest.approx(logprobs(roomy.score(SCORES)), abs=2e-4)
    assert cramped.generate(SAMPLES[:5]) == roomy.generate(SAMPLES[:5])
    assert cramped.packer.tree.extent <= max(limit, roomy.count_tokens(PROMPTS[0]) + 24) < roomy.packer.tree.extent


def test_samples_depend_on_their_seed_and_not_on_the_batch(tiny):
    model = open_tiny(tiny())
    texts = [reply.text for reply in model.generate(SAMPLES)]
    assert len(set(texts)) == len(texts)
    assert [reply.text for reply in open_tiny(tiny(), batch_tokens=2).generate(SAMPLES[::-4])] == texts[::-4]


def test_draws_follow_the_tempered_distribution():
    logits, sampler = torch.tensor([2.0, 1.0, 0.0, -1.0, 1.5, -torch.inf, 1.0]), Sampler(Draw(NO_TOKENS, 1, 0.7, 0))
    counts = Counter(choose([sampler] * 20_000, logits.expand(20_000, 7)))
    expected = torch.softmax(logits / 0.7, 0).tolist()
    assert [counts[token] / 20_000 for token in range(9)] == pytest.approx([*expected, 0, 0], abs=0.01)


def test_a_greedy_row_takes_the_largest_logit_though_a_line_of_near_ties_outweighs_it():
    logits = torch.tensor([[0.0, 0.0, 0.0, -9, 1e-5, -9, -9]])
    assert choose([Sampler(Draw(NO_TOKENS, 1, 0, seed=0))], logits) == [4]


@pytest.mark.parametrize("slots", [1, 400, 10**6])
@pytest.mark.parametrize("architecture", ["llama", "mistral"])
def test_long_replies_of_unlike_lengths_equal_the_stock_model_s_in_any_memory(tiny, architecture, slots):
    muted = ask(PROMPTS[0].messages[0].content, bias=[Bias(0, 11, 25, -3.0)])
    requests = [
        GenerateRequest(prompt, length, 1.0, seed=1, sample=length)
        for prompt in (muted, *PROMPTS[:2])
        for length in (1, 9, 40, 75)
    ]
    model, reported = open_tiny(tiny(architecture)), []
    model.packer.decoding_slots = slots
    replies = model.generate(requests, reported.extend)
    stock = Stock(tiny(architecture))
    assert [reply.text for reply in replies] == [stock.generate(request) for request in requests]
    assert sorted(reported) == list(enumerate(replies))
    assert max(reply.completion_tokens for reply in replies) == 75


def test_samples_that_outgrow_the_memory_wait_and_then_go_on_unchanged(tiny):
    requests = [GenerateRequest(PROMPTS[0], 260, 0.2, seed=2, sample=at) for at in range(4)]
    roomy, cramped = open_tiny(tiny()), open_tiny(tiny())
    cramped.packer.decoding_slots = 500
    assert cramped.generate(requests) == roomy.generate(requests)
    assert cramped.packer.computed > roomy.packer.computed


def test_decoding_computes_a_prompt_once_and_copies_keys_once_a_segment(tiny, monkeypatch):
    model, copies, gather = open_tiny(tiny()), [], decoder.gather
    monkeypatch.setattr(decoder, "gather", lambda *args: copies.append(1) or gather(*args))
    replies = model.generate([GenerateRequest(PROMPTS[0], 60, 0.1, seed=0, sample=at) for at in range(5)])
    assert {reply.completion_tokens for reply in replies} == {60}
    assert model.packer.computed == model.count_tokens(PROMPTS[0]) + 5 * 59
    assert len(copies) == model.network.config.num_hidden_layers


@pytest.mark.parametrize("architecture", ["llama", "bloom"])
def test_checkpoint_sampling_defaults_do_not_leak(tiny, tmp_path, architecture):
    defaults = {"do_sample": True, "temperature": 0.01, "top_k": 1, "repetition_penalty": 50.0, "max_length": 5}
    folder = edited(tiny(architecture), tmp_path / "model", "generation_config.json", **defaults)
    assert open_tiny(folder).generate(SAMPLES[:3]) == open_tiny(tiny(architecture)).generate(SAMPLES[:3])


@pytest.mark.parametrize("architecture", ["llama", "bloom"])
def test_a_stop_token_ends_a_reply_and_the_cap_truncates_it(tiny, tmp_path, architecture):
    folder = edited(
        tiny(architecture), tmp_path / "model", "generation_config.json", eos_token_id=list(range(400, 430))
    )
    model = open_tiny(folder)
    replies = model.generate([GenerateRequest(PROMPTS[0], 8, 5.0, seed=0, sample=at) for at in range(12)])
    assert {reply.status for reply in replies} == {"ok", "truncated"}
    assert {reply.completion_tokens for reply in replies if reply.status == "truncated"} == {8}
    assert min(reply.completion_tokens for reply in replies) < 8


def test_a_prompt_over_the_context_is_an_error_and_a_reply_stops_at_it(tiny):
    model = open_tiny(tiny("gpt2", n_positions=32))
    with pytest.raises(KairosError, match="at most 32"):
        model.score(SCORES)
    with pytest.raises(KairosError, match="at most 32"):
        model.generate(SAMPLES)
    (reply,) = model.generate([GenerateRequest(ask("Hi"), 99, 0, seed=0)])
    assert (reply.status, reply.prompt_tokens + reply.completion_tokens) == ("truncated", 32)
    assert "before --max-tokens" in reply.error


def test_out_of_memory_halves_the_budget_and_reports_each_result_once(tiny):
    model, sizes, reported = open_tiny(tiny(), batch_tokens=80), [], []
    model.packer.flush()

    def run_out_later(size):
        sizes.append(size)
        if len(sizes) > 1 and size > 20:
            raise torch.OutOfMemoryError

    before_forward(model, run_out_later)
    results = model.score(SCORES, reported.extend)
    assert sizes[0] == 80 and sizes[2:4] == [40, 20]
    assert model.environment()["batch_tokens"] == 20
    assert sorted(index for index, _ in reported) == list(range(len(SCORES)))
    assert logprobs(results) == pytest.approx(logprobs(open_tiny(tiny()).score(SCORES)), abs=2e-4)


def test_out_of_memory_on_one_token_is_an_error(tiny):
    def run_out(_):
        raise RuntimeError("DefaultCPUAllocator: can't allocate memory")

    model = open_tiny(tiny(), batch_tokens=2)
    before_forward(model, run_out)
    with pytest.raises(KairosError, match="out of memory even"):
        model.generate(SAMPLES)


def test_an_interrupted_call_leaves_no_half_computed_prefix(tiny):
    def interrupt(_):
        raise KeyboardInterrupt

    model = open_tiny(tiny(), batch_tokens=30)
    with pytest.raises(KeyboardInterrupt):
        model.score(SCORES, interrupt)
    assert logprobs(model.score(SCORES)) == pytest.approx(logprobs(open_tiny(tiny()).score(SCORES)), abs=2e-4)


def test_overflow_is_an_error_and_never_an_answer(tiny):
    model = open_tiny(tiny())
    model.network.model.norm.weight.fill_(torch.nan)
    for method, requests in ((model.score, SCORES), (model.generate, SAMPLES), (model.embed, [EmbedRequest(ask("A"))])):
        with pytest.raises(KairosError, match="not a number"):
            method(requests)


def test_a_closed_model_reopens(tiny):
    model = open_tiny(tiny())
    first = model.score(SCORES[:1])
    model.close()
    assert model.score(SCORES[:1]) == first
    assert model.score([]) == model.generate([]) == model.embed([]) == []
