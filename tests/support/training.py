"""Training jobs small enough for a tiny model: short questions, two peers, one round."""

import gc
import json
from pathlib import Path

import pytest

from tests.support.tiny import build_tiny_model

COLOURS = "red", "green", "blue", "grey"
_PROTOCOLS = {
    "sft": {"peers": 2, "rounds": 1, "rapport": "0,100"},
    "grpo": {"peers": 2, "rounds": 1, "rapport": "0,100", "num_generations": 4, "rollout_temperature": 8},
    "ecl": {"preset": "diagnostic", "rounds": 1, "num_generations": 4, "rollout_temperature": 8},
    "pressure-sft": {},
    "pressure-grpo": {"num_generations": 4, "rollout_temperature": 99},
    "pressure-dpo": {},
    "pressure-distil": {},
}


def write_questions(path, numbers=range(60)):
    rows = [
        {"id": f"q{n}", "question": f"Box {n}?", "options": COLOURS, "answer": n % 4, "answer_format": "index0"}
        for n in numbers
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


class Workshop:
    """A tiny model and its questions."""

    def __init__(self, folder):
        self.model = str(build_tiny_model(folder / "model", num_hidden_layers=2))
        self.data = write_questions(folder / "questions.jsonl")

    def values(self, method, **changes):
        shared = {"method": method, "model": self.model, "data": self.data, "readout": "score", "device": "cpu"}
        sizes = {"limit": 4, "max_steps": 4, "episodes_per_step": 2, "train_questions": 16}
        sizes |= {} if method.startswith("pressure") else {"history_pool": 4, "transfer_pressure": ""}
        return shared | sizes | {"learning_rate": 0.01, "lora_rank": 4} | _PROTOCOLS[method] | changes

    def job(self, method, out, **changes):
        from kairos.training.job import TrainingJob

        return TrainingJob(self.values(method, **changes), out)

    def trained(self, method, out, **changes):
        job = self.job(method, out, **changes)
        job.train()
        return job

    def trainer(self, method, out, **changes):
        """Return the trainer that a job would use, and the episodes in the order it meets them."""
        from kairos.training.config import trl_config
        from kairos.training.fitting import make_trainer

        job = self.job(method, out, **changes)
        job.build()
        return make_trainer(job.recipe, job.source, job.run_folder("build"), trl_config(job.recipe, job.checkpoints, 1))


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    import kairos.training.job  # noqa: F401

    # Every job collects garbage several times, and walking the libraries' objects would be most of its time.
    gc.freeze()
    yield Workshop(tmp_path_factory.mktemp("workshop"))
    gc.unfreeze()


def weights(folder):
    from safetensors.torch import load_file

    return load_file(next(Path(folder).glob("*model.safetensors")))


def largest_gap(first, second):
    first, second = weights(first), weights(second)
    assert first.keys() == second.keys()
    return max(float((first[name] - second[name]).abs().max()) for name in first)


def option_scores(model, prompt=None, options=COLOURS):
    """Score options through the evaluation's own backend."""
    from kairos.models.loading import open_model
    from kairos.models.settings import ModelSettings, Runtime
    from kairos.prompts.rendering import Layout
    from kairos.records.questions import Task
    from kairos.records.requests import ScoreRequest

    request = ScoreRequest(prompt or Layout("score").prompt(Task("Box?", options)), tuple(f" {o}" for o in options))
    return open_model(ModelSettings(model=str(model)), Runtime(device="cpu")).score([request])[0].logprobs


def interrupt(job, monkeypatch, step):
    """Train until Ctrl-C arrives after `step`."""
    from kairos.training.watch import Watch

    def press(self, args, state, control, **_):
        if state.global_step == step:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Watch, "on_step_begin", press)
        job.train()


def first_batch(trainer):
    """What TRL makes of its first rows: token ids, masks and advantages, in order."""
    trainer.model.train()
    return trainer._generate_and_score_completions(next(iter(trainer.get_train_dataloader())))


def rows_of(batch, part):
    return [
        tuple(ids[mask.bool()].tolist()) for ids, mask in zip(batch[f"{part}_ids"], batch[f"{part}_mask"], strict=True)
    ]


def scripted_replies(monkeypatch, write):
    """Replace free sampling by `write(prompt text, row number)`, leaving the rest of training as it is."""
    from kairos.training.policy import PolicyTrainer

    def generate(self, prompts, *_):
        tokenizer = self.processing_class
        texts = [write(tokenizer.decode(ids), number) + tokenizer.eos_token for number, ids in enumerate(prompts)]
        return tokenizer(texts, add_special_tokens=False)["input_ids"], None, None

    monkeypatch.setattr(PolicyTrainer, "_generate_single_turn", generate)
