"""Recipes are checked before any weights load, and training data never meets the held-out questions."""

from itertools import product

import pytest

from kairos import KairosError
from kairos.questions.content import overlapping
from kairos.questions.loading import split_questions
from kairos.questions.provenance import trained_on
from kairos.resources import bundled
from kairos.training.config import check_config
from kairos.training.episodes import training_questions
from kairos.training.recipe import RECIPES, Recipe, divide_step, read_recipe
from tests.support.training import write_questions


def checked(name, *overrides, processes=1):
    recipe = Recipe.parse({"readout": "score" if name.endswith("-cpu") else "generate"} | read_recipe(name, overrides))
    divide_step(recipe.method.settings, processes)
    check_config(recipe)
    return recipe


@pytest.mark.parametrize("name", RECIPES)
def test_every_shipped_recipe_is_valid(name):
    for processes in (1, 2) if "-" in name else (1, 4, 8):
        recipe = checked(name, processes=processes)
    assert Recipe.parse(recipe.flat()).flat() == recipe.flat()
    assert recipe.settings.report_to == ()


def test_the_papers_grids_are_overrides_of_two_recipes():
    prompts = [("normal", "outcome"), ("debate", "outcome"), ("debate", "debate")]
    grid = product(["social", "alone"], prompts, ["all", "low-confidence", "wrong"])
    for context, (system, reward), items in grid:
        recipe = checked("grpo", f"context={context}", f"system_prompt={system}", f"reward={reward}", f"items={items}")
        assert ("debate" in recipe.method.rewards) == (reward == "debate")
    for variant in "explicit", "implicit", "one-stage", "one-stage-recognition":
        recipe = checked("ecl", f"variant={variant}", "reasoning=true", "all_wrong=0.2")
        assert ("recognition" in recipe.method.rewards) == (variant in ("explicit", "one-stage-recognition"))


def test_accelerate_reads_every_shipped_config():
    from accelerate.commands.config.config_args import load_config_from_file

    kinds = {load_config_from_file(str(path)).distributed_type for path in bundled("train", "accelerate").glob("*")}
    assert kinds == {"MULTI_GPU", "FSDP", "DEEPSPEED"}


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("grpo-cpus", [], "Did you mean 'grpo-cpu'"),
        ("sft-cpu", ["max_step=2"], "Did you mean 'max_steps'"),
        ("sft-cpu", ["max_steps"], "key=value"),
        ("sft-cpu", ["max_steps=0"], "'max_steps' cannot be '0'"),
        ("sft-cpu", ["method=ppo"], "Unknown trainer"),
        ("sft-cpu", ["model=openai:gpt-5"], "no weights here"),
        ("sft-cpu", ["build.peer=2"], "Did you mean 'peers'"),
        ("sft-cpu", ["reasoning=true"], "readout=generate"),
        ("sft-cpu", ["trl.weight_decy=1"], "Did you mean 'weight_decay'"),
        ("sft-cpu", ["trl.weight_decay=lots"], "trl.weight_decay cannot be 'lots'"),
        ("sft-cpu", ["trl.lr_scheduler_type=wavy"], "TRL refuses.*cosine"),
        ("sft-cpu", ["trl.per_device_train_batch_size=2"], "Set micro_batch instead"),
        ("grpo-cpu", ["num_generations=1"], "greater than or equal to 2"),
        ("grpo-cpu", ["num_generations=3", "micro_batch=5"], "one of: 1, 2, 3, 4, 6, 12"),
        ("grpo-cpu", ["num_iterations=3", "save_steps=4"], "save_steps=6"),
        ("grpo-cpu", ["trl.use_vllm=true"], "belongs to free sampling"),
        ("grpo-cpu", ["trl.repetition_penalty=1.2"], "belongs to free sampling"),
        ("grpo", ["trl.scale_rewards=grop"], "Did you mean 'group'"),
        ("grpo", ["trl.reward_weights=[1]"], "each of: correctness, format"),
        ("grpo", ["trl.sync_ref_model=true", "lora_rank=8"], "lora_rank=0"),
        ("sft", ["trl.gradient_checkpointing=false"], "Set trl.activation_checkpointing instead"),
        ("sft", ["trl.completion_only_loss=false"], "set by the suite"),
        ("sft", ["trl.hub_token=secret"], "HF_TOKEN"),
        ("ecl", ["profile_tokens=7000"], "max_tokens=7000"),
        ("sft", ["report_to=wanb"], "Did you mean 'wandb'"),
        ("sft", ["trl.model_init_kwargs=3"], "Give a mapping"),
        ("grpo", ["reward=debate"], "system_prompt=debate"),
        ("grpo", ["trl.vllm_importance_sampling_correction=null"], "vllm_importance_sampling_correction=false"),
        ("ecl-cpu", ["variant=implicit", "answer_from=own"], "readout=generate"),
        ("ecl", ["variant=implicit", "answer_from=best"], "answer_from=own"),
    ],
)
def test_a_bad_recipe_is_refused_with_a_fix(name, overrides, message):
    with pytest.raises(KairosError, match=message):
        checked(name, *overrides)


def test_null_unsets_a_build_setting():
    recipe = checked("sft", "rounds=8", "build.rounds=4", "build.rounds=null")
    assert recipe.build_plan().protocol.settings.rounds == 8


def test_the_proposed_batch_works():
    with pytest.raises(KairosError, match=r"stages together. Use --set episodes_per_step=9 or 6"):
        checked("ecl", processes=3)
    assert divide_step(checked("ecl", "episodes_per_step=9", processes=3).settings, 3) == (1, 48)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- a", "key: value"),
        ("a: [", "not valid YAML"),
        ("limit: 4", "no `method`"),
        ("extends: grp", "Did you mean 'grpo'"),
        ("trust_remote_code: true", "never"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(KairosError, match=message):
        Recipe.parse(read_recipe(tmp_path / "mine.yaml"))


@pytest.mark.parametrize("name", ["sft-cpu", "grpo-cpu", "ecl-cpu"])
def test_training_questions_are_apart_from_the_evaluation_and_few_for_few_steps(name):
    recipe = checked(name)
    method = recipe.method
    own, held_out = (
        training_questions(recipe),
        split_questions(recipe.plan.data, history=method.history_pool(recipe.plan)),
    )
    assert len(own.test) == recipe.settings.train_questions
    assert not overlapping([*own.test, *own.history], [*held_out.test, *held_out.history])
    assert not overlapping(own.test, own.history)
    short = checked(name, "max_steps=2")
    assert len(training_questions(short).test) <= 2 * short.settings.episodes_per_step


def test_overlap_stops_training_unless_it_is_dropped(workshop, tmp_path):
    values = {"train_data": write_questions(tmp_path / "train.jsonl"), "limit": 8, "max_steps": 8}
    with pytest.raises(KairosError, match=r"also held out.*drop_overlap=true"):
        workshop.trained("sft", tmp_path / "out", **values)
    job = workshop.trained("sft", tmp_path / "out", drop_overlap=True, **values)
    built = [episode.question for episode in job.run_folder("build").episodes()]
    assert trained_on(tmp_path / "out", built) == built
    assert not trained_on(tmp_path / "out", split_questions(job.recipe.plan.data, history=4).test)
    with pytest.raises(KairosError, match="already trained on"):
        workshop.trained("grpo", tmp_path / "next", model=str(tmp_path / "out"), limit=56)


def test_a_folder_with_other_files_is_left_alone(workshop, tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(KairosError, match="holds other files"):
        workshop.trained("sft", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["config.json"]


def test_a_setting_given_twice_is_refused(tmp_path):
    (tmp_path / "twice.yaml").write_text("method: sft\nepochs: 1\nepochs: 3\n")
    with pytest.raises(KairosError, match="'epochs' is given twice"):
        read_recipe(tmp_path / "twice.yaml")
