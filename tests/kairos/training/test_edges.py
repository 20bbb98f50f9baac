"""Models, settings and interruptions off the usual path."""

import json
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, Qwen3MoeConfig

from kairos import KairosError
from kairos.training.fitting import merged_start
from kairos.training.job import TrainingJob
from tests.support.training import first_batch, interrupt, largest_gap, option_scores, weights, write_questions


def moved(folder):
    return any(weight.any() for name, weight in weights(folder).items() if "lora_B" in name)


@pytest.fixture(scope="module")
def adapter(workshop, tmp_path_factory):
    return workshop.trained("sft", tmp_path_factory.mktemp("sft"), max_steps=1, learning_rate=0.05).folder.path


def test_a_single_step_is_not_lost_to_the_warm_up(workshop, tmp_path):
    workshop.trained("sft", tmp_path, max_steps=1, trl={"warmup_steps": 0.05})
    assert moved(tmp_path)


def test_full_fine_tuning_keeps_small_updates_in_half_precision(workshop, tmp_path):
    workshop.trained("sft", tmp_path, lora_rank=0, dtype="bfloat16", max_steps=1, learning_rate=3e-6)
    before, after = weights(workshop.model), weights(tmp_path)
    assert 0 < (after["model.norm.weight"] - before["model.norm.weight"]).abs().max() < 1e-5


def test_two_stages_train_with_a_gpu_s_precision_and_checkpointing(workshop, tmp_path):
    trl = {"bf16": True, "activation_checkpointing": True, "pad_to_multiple_of": 128}
    job = workshop.trained("ecl", tmp_path, dtype="bfloat16", beta=0.1, max_steps=2, trl=trl)
    assert job.record()["log"][0]["kl"] < 1e-6
    assert moved(tmp_path)


def test_a_mixture_of_experts_samples_among_the_options(workshop, tmp_path):
    model = shutil.copytree(workshop.model, tmp_path / "model")
    shape = {"hidden_size": 32, "moe_intermediate_size": 16, "num_attention_heads": 4, "num_key_value_heads": 2}
    experts = {"num_experts": 4, "num_experts_per_tok": 2, "num_hidden_layers": 1}
    config = Qwen3MoeConfig(vocab_size=AutoConfig.from_pretrained(model).vocab_size, **shape, **experts)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(model)
    workshop.trained("grpo", tmp_path / "out", model=str(model), max_steps=2, rollout_temperature=99)
    assert moved(tmp_path / "out")


@pytest.mark.parametrize("stops_at_end_of_turn", [False, True])
def test_sft_teaches_an_end_at_which_the_evaluation_stops(workshop, tmp_path, stops_at_end_of_turn):
    model = shutil.copytree(workshop.model, tmp_path / "model")
    tokenizer = AutoTokenizer.from_pretrained(model)
    end_of_turn, tokenizer.eos_token = tokenizer.eos_token_id, tokenizer.pad_token
    tokenizer.save_pretrained(model)
    stops = [tokenizer.eos_token_id, *[end_of_turn] * stops_at_end_of_turn]
    (model / "generation_config.json").write_text(json.dumps({"eos_token_id": stops}))
    trainer, _ = workshop.trainer("sft", tmp_path / "out", model=str(model))
    assert {row["labels"][-1] for row in trainer.train_dataset} == {stops[-1]}


def test_a_resumed_job_takes_new_settings_for_memory_and_checkpoints(workshop, tmp_path, monkeypatch):
    plain = {"trl": {"optim": "sgd"}, "save_steps": 2}
    workshop.trained("ecl", tmp_path / "whole", **plain)
    interrupt(workshop.job("ecl", tmp_path / "cut", **plain), monkeypatch, step=3)
    cut_short = shutil.copytree(tmp_path / "cut/checkpoints/checkpoint-2", tmp_path / "cut/checkpoints/checkpoint-3")
    (cut_short / "trainer_state.json").write_text('{"global_step": ')
    trl = {
        "optim": "sgd",
        "vllm_gpu_memory_utilization": 0.2,
        "vllm_server_port": 9000,
        "activation_checkpointing": True,
    }
    workshop.trained("ecl", tmp_path / "cut", micro_batch=4, save_steps=1, trl=trl)
    assert largest_gap(tmp_path / "whole", tmp_path / "cut") < 1e-6
    assert json.loads((cut_short / "trainer_state.json").read_text())["global_step"] == 3


def test_a_job_stopped_after_its_last_step_takes_no_further_one(workshop, tmp_path, monkeypatch):
    def press(*_):
        raise KeyboardInterrupt

    uneven = {"max_steps": 3, "num_iterations": 2, "trl": {"lr_scheduler_type": "constant"}}
    workshop.trained("grpo", tmp_path / "whole", **uneven)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("kairos.training.fitting.save", press)
        workshop.trained("grpo", tmp_path / "cut", **uneven)
    assert len(workshop.trained("grpo", tmp_path / "cut", **uneven).record()["log"]) == 3
    assert largest_gap(tmp_path / "whole", tmp_path / "cut") < 1e-6


def test_a_merged_start_is_a_whole_model_and_follows_the_recipe(workshop, adapter, tmp_path):
    other = workshop.trained("sft", tmp_path / "other", max_steps=1, learning_rate=0.2).folder.path
    for start in other, adapter:
        job = TrainingJob(workshop.values("grpo", model=str(start), lora_rank=0), tmp_path / "out", tmp_path / "shared")
        job.build()
        assert option_scores(merged_start(job.checkpoints)) == pytest.approx(option_scores(start), abs=1e-3)


def test_a_prompt_too_long_for_vllm_is_not_cut(workshop, tmp_path):
    trainer, _ = workshop.trainer("ecl", tmp_path, readout="generate", trl={"vllm_max_model_length": 300})
    trainer.use_vllm, trainer._last_loaded_step = True, 0
    with pytest.raises(KairosError, match=r"trl\.vllm_max_model_length=\d+"):
        first_batch(trainer)


def test_a_build_waits_for_a_valid_recipe(workshop, tmp_path):
    with pytest.raises(KairosError, match="Did you mean 'dr_grpo'"):
        workshop.job("grpo", tmp_path, trl={"loss_type": "drgrpo"}).build()
    assert not list(tmp_path.iterdir())


def test_a_setting_that_trl_refuses_late_is_not_blamed_on_the_network(workshop, tmp_path):
    with pytest.raises(KairosError, match="Check the recipe's `trl` settings"):
        workshop.trained("grpo", tmp_path, trl={"model_init_kwargs": {"attn_implementation": "fast"}})


def test_data_that_changed_since_training_is_not_evaluated_as_held_out(workshop, tmp_path):
    job = workshop.trained("sft", tmp_path / "out", data=write_questions(tmp_path / "data.jsonl"))
    trained = [int(episode.question.text[4:-1]) for episode in job.run_folder("build").episodes()]
    write_questions(tmp_path / "data.jsonl", trained)
    with pytest.raises(KairosError, match="changed since training"):
        job.evaluate()


def test_a_shared_build_is_kept_and_refuses_changed_data(workshop, tmp_path):
    values = workshop.values("sft", data=write_questions(tmp_path / "data.jsonl"))
    TrainingJob(values, tmp_path / "out", tmp_path / "shared").build()
    resumed = TrainingJob(values, tmp_path / "out", tmp_path / "elsewhere")
    resumed.build()
    assert resumed.run_folder("build").path.parent == tmp_path / "shared"
    write_questions(tmp_path / "data.jsonl", range(100, 160))
    with pytest.raises(KairosError, match="training data's hash"):
        TrainingJob(values, tmp_path / "out", tmp_path / "shared").build()
