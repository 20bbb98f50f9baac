"""`--check`, and the refusals before a build. Peaks are measured by eval/training/memory.py."""

import re
import shlex

import pytest
from transformers import AutoConfig

from kairos import KairosError
from kairos.resources import bundled
from kairos.storage.yaml_files import load_yaml
from kairos.training.checking import require_room
from kairos.training.memory import GB, Demand, Hardware, Shape
from kairos.training.recipe import RECIPES, Recipe, read_recipe
from tests.support.cli import kairos_command

SIZES = load_yaml(bundled("data", "architectures.yaml").read_bytes())


def shape(alias):
    return Shape.of(AutoConfig.for_model(**SIZES[alias]))


def demand(name, *overrides, **hardware):
    recipe = Recipe.parse(read_recipe(name, overrides))
    return Demand(recipe, shape(recipe.plan.model.model), Hardware(80 * GB, **hardware))


def test_the_stored_sizes_give_the_parameters_on_the_models_cards():
    billions = {alias: round(shape(alias).parameters / GB, 1) for alias in SIZES}
    assert billions == {"qwen2.5-3b": 3.1, "qwen2.5-7b": 7.6, "qwen2.5-14b": 14.8, "qwen3-4b": 4.0, "qwen3-14b": 14.8}


@pytest.mark.parametrize("name", [name for name in RECIPES if name.endswith("gb") or name == "judgement"])
def test_each_single_gpu_recipe_fits(name):
    code, printed = kairos_command("train", name, "--check", 1)
    assert code == 0 and f"fits one {24 if '24' in name else 80} GB GPU" in printed, printed


@pytest.mark.parametrize("name", ["sft", "grpo", "ecl"])
def test_a_full_fine_tune_is_refused_with_settings_that_fit(name):
    code, printed = kairos_command("train", name, "--check", 1)
    assert code == 2 and "optimiser (" in printed
    settings, count = re.search(r"It fits with (--set .*) or (\d+) such GPUs", printed).groups()
    assert kairos_command("train", name, "--check", 1, *shlex.split(settings))[0] == 0
    code, printed = kairos_command("train", name, "--check", count)
    assert code == 0 and "fsdp.yaml" in printed


def test_vllm_gets_a_share_that_holds_the_model_and_a_small_one_is_refused():
    large = demand("grpo", "model=qwen2.5-14b", "micro_batch=1", processes=8, sharded=True)
    assert large.fits() and large.vllm_share > 29.5 / 80 and "vLLM" not in large.held
    flags = "--set", "model=qwen2.5-14b", "--set", "micro_batch=1", "--set", "trl.vllm_gpu_memory_utilization=0.3"
    code, printed = kairos_command("train", "grpo", "--check", 8, *flags)
    assert code == 2 and "vLLM gets 30%" in printed and "trl.vllm_gpu_memory_utilization=null" in printed


def test_checkpoints_are_counted(tmp_path, monkeypatch):
    assert demand("sft").disk == pytest.approx(275 * GB, rel=0.01)
    assert demand("sft", "max_steps=2").disk == pytest.approx(122 * GB, rel=0.01)
    monkeypatch.setattr("kairos.training.checking._free_disk", lambda _: 100 * GB)
    assert "Checkpoints need 274 GB" in kairos_command("train", "sft", "--check", 8)[1]
    with pytest.raises(KairosError, match="Checkpoints need 274 GB"):
        require_room(Recipe.parse(read_recipe("sft")), shape("qwen2.5-7b"), Hardware(1000 * GB), tmp_path)


def test_a_job_that_cannot_fit_is_refused_before_its_build(workshop, tmp_path, monkeypatch):
    monkeypatch.setattr("kairos.training.job.this_hardware", lambda *_, **__: Hardware(GB))
    with pytest.raises(KairosError, match="does not fit one 1 GB GPU"):
        workshop.trained("sft", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("changes", [{"lora_rank": 0, "beta": 0.1}, {"lora_rank": 4, "lora_layers": 1}])
def test_the_parts_that_are_always_held_equal_the_trainer_s_tensors(workshop, tmp_path, changes):
    trainer, _ = workshop.trainer("grpo", tmp_path, max_steps=1, **changes)
    trainer.train()
    job = workshop.job("grpo", tmp_path, **changes)
    held = Demand(job.recipe, Shape.of(job.source.load_config()), Hardware(GB, is_gpu=False)).held
    states = (each for state in trainer.optimizer.state.values() for each in state.values() if each.dim())
    reference = trainer.ref_model.parameters() if trainer.ref_model else ()
    found = [sum(each.nbytes for each in tensors) for tensors in (trainer.model.parameters(), states, reference)]
    assert found == [held["weights"], held["optimiser"], held["reference model"]]
