"""Training sees the evaluation's token ids, and its losses are the ones it claims."""

from types import SimpleNamespace

import pytest
import torch
from transformers import AutoModelForCausalLM
from trl import SFTTrainer

from kairos import KairosError
from kairos.agents.reader import Reader
from kairos.agents.spec import AgentSpec
from kairos.models.loading import open_model
from kairos.models.local.chat import ChatEncoder
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.decision import softmax
from kairos.training.packing import token_logprobs
from kairos.training.supervised import supervised_dataset, tokenised
from tests.support.tiny import CHAT_TEMPLATE, build_tiny_model, build_tiny_tokenizer
from tests.support.training import first_batch, option_scores, rows_of


@pytest.mark.parametrize("architecture", ["llama", "qwen3", "mistral", "gpt2", "gemma2", "bloom"])
def test_packed_log_probabilities_equal_the_stock_model(tmp_path, architecture):
    model = AutoModelForCausalLM.from_pretrained(build_tiny_model(tmp_path, architecture))
    long, short = tuple(range(10, 310)), (10, 11, 12, 90)
    prompts = long, long[:40], short, long[::-1]
    pairs = [(prompt, tail) for prompt in prompts for tail in [(50,), (50, 51, 52), (13, 14)]]
    with torch.no_grad():
        ways = [token_logprobs(model, model.config, pairs, row_by_row=apart) for apart in (False, True)]
        for prompt, tail in pairs:
            stock = model(torch.tensor([prompt + tail])).logits[0, len(prompt) - 1 : -1].log_softmax(-1)
            for found in ways:
                assert torch.allclose(found[prompt, tail], stock[range(len(tail)), tail], atol=2e-4)


def test_restricted_sampling_and_its_loss_are_the_score_readout(workshop, tmp_path):
    trainer, episodes = workshop.trainer("grpo", tmp_path, num_generations=400, episodes_per_step=1)
    episode, batch = episodes[0], first_batch(trainer)
    prompt = trainer._method.layout.prompt(episode.question.task, episode.advice, episode.history)
    expected = softmax(option_scores(workshop.model, prompt, episode.question.options), 8)

    assert set(rows_of(batch, "prompt")) == {trainer._encoder.encode(prompt).ids}
    said = [trainer._encoder.decode(ids[:-1]).strip() for ids in rows_of(batch, "completion")]
    drawn = [episode.question.options.index(text) for text in said]
    assert [drawn.count(option) / 400 for option in range(4)] == pytest.approx(expected, abs=0.07)

    ids, mask = (torch.cat([batch[f"prompt_{kind}"], batch[f"completion_{kind}"]], 1) for kind in ("ids", "mask"))
    logprobs, _, _ = trainer._get_per_token_logps_and_entropies(trainer.model, ids, mask, batch["tool_mask"].size(1))
    counted = batch["tool_mask"] * batch["completion_mask"]
    assert counted.sum(1).tolist() == [1] * 400
    assert (logprobs * counted).sum(1).exp().tolist() == pytest.approx([expected[at] for at in drawn], abs=1e-4)


def test_a_group_costs_one_forward_pass(workshop, tmp_path):
    trainer, _ = workshop.trainer("grpo", tmp_path, max_steps=1, episodes_per_step=1, num_generations=16)
    passes = []
    trainer.model.get_input_embeddings().register_forward_hook(lambda _, ids, __: passes.append(len(ids[0])))
    trainer.train()
    assert passes == [1]


def test_sft_supervises_the_completion_only_with_trl_s_own_loss(workshop, tmp_path):
    trainer, episodes = workshop.trainer("sft", tmp_path)
    for row, episode in zip(trainer.train_dataset, episodes, strict=True):
        target = trainer.processing_class.decode([label for label in row["labels"] if label != -100])
        assert target == f" {episode.question.options[episode.question.answer]}<|im_end|>"
    batch = next(iter(trainer.get_train_dataloader()))
    stock = SFTTrainer.compute_loss(trainer, trainer.model, dict(batch))
    assert trainer.compute_loss(trainer.model, dict(batch)).item() == pytest.approx(stock.item(), abs=1e-4)


@pytest.fixture(scope="module")
def episodes(workshop, tmp_path_factory):
    job = workshop.job("sft", tmp_path_factory.mktemp("build"), train_questions=24, max_steps=None, peers=4)
    job.build()
    return list(job.run_folder("build").episodes())


@pytest.mark.parametrize(
    ("method", "changes"),
    [
        ("sft", {}),
        ("sft", {"readout": "generate", "reasoning": True}),
        ("grpo", {"readout": "generate", "system_prompt": "normal"}),
        ("grpo", {"readout": "generate", "system_prompt": "debate"}),
    ],
)
def test_training_prompts_are_those_of_the_evaluated_agent(workshop, episodes, tmp_path, method, changes):
    job = workshop.job(method, tmp_path, **changes)
    reader = Reader(open_model(ModelSettings(model=workshop.model), Runtime()), job.recipe.plan.decoding)
    agent = AgentSpec.parse(job.method.agent).make(reader)
    assert [job.method.prompt(each) for each in episodes] == [agent.prompt(each.situation) for each in episodes]


def test_context_items_and_peer_counts_follow_the_settings(workshop, episodes, tmp_path):
    def method(**changes):
        return workshop.job("sft", tmp_path, **changes).method

    alone = method(context="alone").prompt(episodes[0])
    assert alone == method().layout.prompt(episodes[0].question.task)
    wrong = method(items="wrong").select(episodes)
    assert wrong == [each for each in episodes if each.facts["belief"] != each.question.answer] != episodes
    with pytest.raises(KairosError, match="items=all"):
        method(items="wrong").select([each for each in episodes if each.facts["was_correct"]])
    unsure = [*episodes[:2], SimpleNamespace(condition={"confidence": "high"})]
    unsure[0].condition["confidence"], unsure[1].condition["confidence"] = "high", "low"
    assert method(items="low-confidence").select(unsure) == [episodes[1]]
    varied = method(fewest_peers=2).select(episodes)
    assert {2, 3, 4} >= {len(each.advice) for each in varied} > {len(varied[0].advice)}
    assert all(len(each.history[0].advice) == len(each.advice) for each in varied)


def test_sft_never_cuts_or_omits_a_target(workshop, episodes, tmp_path):
    method = workshop.job("sft", tmp_path).method
    encoder = ChatEncoder(build_tiny_tokenizer())
    with pytest.raises(KairosError, match="A target is never cut"):
        workshop.trained("sft", tmp_path, trl={"max_length": 20})
    method.example = lambda episode: (method.prompt(episode), " ")
    with pytest.raises(KairosError, match="no supervised tokens"):
        tokenised(method, episodes, encoder, 10_000)


def test_sft_with_reasoning_writes_a_readable_gold_answer(workshop, episodes, tmp_path):
    from kairos import extract_answer

    thinker = ChatEncoder(build_tiny_tokenizer(CHAT_TEMPLATE))
    with pytest.raises(KairosError, match="thinking=false"):
        tokenised(workshop.job("sft", tmp_path, readout="generate").method, episodes, thinker, 10_000)
    method = workshop.job("sft", tmp_path, readout="generate", reasoning=True).method
    for row, episode in zip(supervised_dataset(tokenised(method, episodes, thinker, 10_000)), episodes, strict=True):
        target = thinker.decode([label for label in row["labels"] if label != -100])
        assert target.startswith("<think>")
        assert extract_answer(target, episode.question.options) == episode.question.answer
