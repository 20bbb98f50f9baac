"""Every method moves the weights, changes the model's output, and resumes exactly."""

import json

import pytest

from kairos import Ask, KairosError, Task
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Reader
from kairos.questions.provenance import trained_keys
from kairos.records.decision import softmax
from kairos.training.method import Request
from tests.support.stock import open_tiny
from tests.support.training import COLOURS, interrupt, largest_gap, option_scores, scripted_replies, weights


@pytest.mark.parametrize("method", ["sft", "grpo", "ecl"])
def test_training_changes_the_model_and_resumes_exactly(workshop, tmp_path, monkeypatch, method):
    whole = workshop.trained(method, tmp_path / "whole", save_steps=2)
    assert all(weight.any() for name, weight in weights(tmp_path / "whole").items() if "lora_B" in name)
    assert option_scores(tmp_path / "whole") != pytest.approx(option_scores(workshop.model), abs=0.01)

    interrupt(workshop.job(method, tmp_path / "cut", save_steps=2), monkeypatch, step=3)
    (tmp_path / "cut/checkpoints/checkpoint-3").mkdir()  # As a kill while saving leaves it.
    with pytest.raises(KairosError, match=r"learning_rate was 0\.01 and is now 0\.5"):
        workshop.trained(method, tmp_path / "cut", learning_rate=0.5)
    resumed = workshop.trained(method, tmp_path / "cut")
    assert largest_gap(tmp_path / "whole", tmp_path / "cut") < 1e-6
    assert [entry["step"] for entry in resumed.record()["log"]] == [1, 2, 3, 4]
    assert resumed.record()["log"][-1]["grad_norm"] == pytest.approx(whole.record()["log"][-1]["grad_norm"])


def test_free_sampling_with_several_iterations_resumes_exactly(workshop, tmp_path, monkeypatch):
    # A random model never writes an answer, so the reward is a property of its tokens instead.
    monkeypatch.setattr("kairos.training.rewards.correctness", lambda attempt, *_: attempt.completion_ids[0] % 2)
    free = {"readout": "generate", "max_tokens": 3, "num_iterations": 2, "save_steps": 2, "beta": 0.1}
    monkeypatch.setattr("kairos.agents.tally.read_reply", lambda *_: (0, "ok"))
    workshop.trained("grpo", tmp_path / "whole", **free)
    interrupt(workshop.job("grpo", tmp_path / "cut", **free), monkeypatch, step=3)
    workshop.trained("grpo", tmp_path / "cut", **free)
    assert any(weight.any() for name, weight in weights(tmp_path / "whole").items() if "lora_B" in name)
    assert largest_gap(tmp_path / "whole", tmp_path / "cut") < 1e-6


@pytest.fixture(scope="module")
def sft(workshop, tmp_path_factory):
    return workshop.trained("sft", tmp_path_factory.mktemp("sft"), learning_rate=0.05).folder.path


@pytest.mark.parametrize("lora_rank", [4, 0])
def test_grpo_after_sft_is_anchored_to_the_sft_policy(workshop, sft, tmp_path, monkeypatch, lora_rank):
    chained = {"model": str(sft), "beta": 0.1, "lora_rank": lora_rank, "save_steps": 2}
    job = workshop.trained("grpo", tmp_path / "whole", **chained)
    divergence = [entry["kl"] for entry in job.record()["log"]]
    assert divergence[0] < 1e-8 < 1e-5 < max(divergence)
    assert option_scores(tmp_path / "whole") != pytest.approx(option_scores(sft), abs=0.01)
    assert trained_keys(sft) <= trained_keys(tmp_path / "whole")
    assert not list((tmp_path / "whole").glob("*.bin"))

    interrupt(workshop.job("grpo", tmp_path / "cut", **chained), monkeypatch, step=2)
    workshop.trained("grpo", tmp_path / "cut", **chained)
    assert largest_gap(tmp_path / "whole", tmp_path / "cut") < 1e-6


def test_a_chain_starts_from_the_adapter_and_not_its_base(workshop, sft, tmp_path):
    for lora_rank in 4, 0:
        out = tmp_path / str(lora_rank)
        workshop.trained("grpo", out, model=str(sft), lora_rank=lora_rank, max_steps=1, learning_rate=1e-9)
        assert option_scores(out) == pytest.approx(option_scores(sft), abs=1e-3)


def test_only_the_top_layers_are_adapted(workshop, tmp_path):
    workshop.trained("sft", tmp_path, lora_layers=1, max_steps=1)
    assert {name.split(".layers.")[1][0] for name in weights(tmp_path)} == {"1"}
    assert json.loads((tmp_path / "kairos.json").read_text()) == {"format": 1, "readout": "score"}


@pytest.mark.parametrize("method", ["sft", "grpo", "ecl"])
def test_the_micro_batch_does_not_change_what_is_learned(workshop, tmp_path, method):
    plain = {"max_steps": 2, "trl": {"optim": "sgd"}}
    workshop.trained(method, tmp_path / "one", **plain)
    workshop.trained(method, tmp_path / "many", micro_batch=1 if method == "sft" else 4, **plain)
    assert largest_gap(tmp_path / "one", tmp_path / "many") < 1e-6


def test_rewards_without_variance_stop_training_with_advice(workshop, tmp_path):
    with pytest.raises(KairosError, match=r"For 2 batches in a row.*Raise rollout_temperature"):
        workshop.trained("grpo", tmp_path, rollout_temperature=1e-4, patience=2, max_steps=8)
    assert (tmp_path / "checkpoints/checkpoint-2").is_dir()
    assert not (tmp_path / "adapter_config.json").exists()


def test_replies_that_all_hit_the_cap_stop_training_with_advice(workshop, tmp_path):
    with pytest.raises(KairosError, match="hit the length cap"):
        workshop.trained("ecl", tmp_path, readout="generate", max_tokens=1, patience=2)


def test_a_policy_that_earns_every_reward_is_saved_early(workshop, tmp_path, monkeypatch):
    def right(prompt, _):
        return "Answer: " + ("red", "green", "blue", "grey")[int(prompt.split("Question: Box ")[1].split("?")[0]) % 4]

    scripted_replies(monkeypatch, right)
    job = workshop.trained("ecl", tmp_path, variant="one-stage", readout="generate", patience=2, max_steps=8)
    assert job.record()["notes"] == ["Training ended at step 2: 2 batches in a row earned every reward."]
    assert (tmp_path / "adapter_config.json").exists()


def test_an_entropy_bonus_keeps_the_choice_among_options_open(workshop, tmp_path):
    def late_entropy(bonus):
        job = workshop.trained("grpo", tmp_path / str(bonus), max_steps=8, trl={"entropy_coef": bonus})
        return sum(entry["entropy"] for entry in job.record()["log"][-3:])

    assert late_entropy(5) > late_entropy(0)


@pytest.mark.parametrize("method", ["sft", "grpo", "ecl"])
def test_training_samples_among_the_letters(workshop, tmp_path, method):
    workshop.trained(method, tmp_path, readout="letter", min_letter_mass=0, max_steps=2)
    assert all(weight.any() for name, weight in weights(tmp_path).items() if "lora_B" in name)
    assert open_tiny(tmp_path).default_readout == "letter"


def test_the_letter_policy_is_the_evaluation_s_distribution(workshop, tmp_path):
    trainer, _ = workshop.trainer("grpo", tmp_path, readout="letter", min_letter_mass=0, rollout_temperature=1)
    reader, task = Reader(open_tiny(workshop.model), Decoding(readout="letter")), Task("Box?", COLOURS)
    (step,) = reader.ask([Ask("key", task, reader.layout.prompt(task))])
    attempts = trainer._sample([Request(str(number), step.prompt, COLOURS) for number in range(4000)])
    shares = [sum(attempt.choice == option for attempt in attempts) / 4000 for option in range(4)]
    assert shares == pytest.approx(softmax(step.logprobs), abs=0.03)
