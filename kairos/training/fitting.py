"""Load the starting policy, train it from the last checkpoint, and save it as a `--model`."""

import json
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel
from transformers import AutoModelForCausalLM, GenerationConfig, PrinterCallback, set_seed

from kairos.errors import KairosError
from kairos.models.local.architectures import context_limit
from kairos.models.local.chat import ChatEncoder
from kairos.models.local.hardware import is_out_of_memory
from kairos.models.local.source import ModelSource, explained
from kairos.models.local.weights import apply_adapter, load_network
from kairos.records.episode import Episode
from kairos.storage.files import read_json, write_json
from kairos.storage.folder import RunFolder
from kairos.training.config import weights_dtype
from kairos.training.distillation import ScoreTrainer
from kairos.training.episodes import schedule
from kairos.training.method import PolicyMethod, PreferenceMethod, ScoreMethod, SupervisedMethod
from kairos.training.policy import PolicyTrainer
from kairos.training.preference import PreferenceTrainer
from kairos.training.recipe import Recipe
from kairos.training.sharding import loading_options
from kairos.training.supervised import CompletionTrainer, supervised_dataset, tokenised
from kairos.training.watch import Log, Watch


def make_trainer(recipe: Recipe, source: ModelSource, build: RunFolder, config: Any) -> tuple[Any, list[Episode]]:
    """Return the trainer, and the build's episodes in the order that it meets them."""
    method = recipe.method
    episodes, config.max_steps = schedule(method.select(list(build.episodes())), recipe.settings, recipe.plan.data.seed)
    if config.max_steps == 1:
        config.warmup_steps = 0  # A warm-up starts from a rate of zero, so the only step would learn nothing.
    encoder = ChatEncoder(source.load_tokenizer(), recipe.plan.model.thinking)
    if isinstance(method, SupervisedMethod):
        limit = min(context_limit(source.load_config()), config.max_length or sys.maxsize)
        thinks = bool(build.manifest().settings["reasoning_model"])
        examples = tokenised(method, episodes, encoder, limit, _stop_ids(source), thinks)
        if isinstance(method, PreferenceMethod):
            create = partial(PreferenceTrainer, examples, callbacks=[Watch(None)])
        else:
            create = partial(CompletionTrainer, train_dataset=supervised_dataset(examples), callbacks=[Watch(None)])
    elif isinstance(method, PolicyMethod):
        create = partial(PolicyTrainer, method, episodes, encoder, callbacks=[Watch(method.settings.patience)])
    elif isinstance(method, ScoreMethod):
        create = partial(ScoreTrainer, method, episodes, encoder, callbacks=[Watch(None)])
    else:
        raise TypeError("A method is a SupervisedMethod, a PolicyMethod or a ScoreMethod.")
    advice = "Set lora_rank, or shard the model with FSDP or DeepSpeed (see docs/training.md)."
    with explained(source.base), _if_memory_runs_out(advice), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You are using 'rollout_func'")
        tokenizer = source.load_tokenizer()
        # TRL loads the weights and checks its settings in one call, whose faults need different advice.
        try:
            trainer = create(args=config, processing_class=tokenizer, **_starting_policy(recipe, source, config))
        except ValueError as error:
            raise KairosError(f"Training cannot start. Check the recipe's `trl` settings. The cause: {error}") from None
    trainer.remove_callback(PrinterCallback)
    return trainer, episodes


@contextmanager
def _if_memory_runs_out(advice: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise KairosError(f"Memory ran out. {advice}") from None


def _stop_ids(source: ModelSource) -> list[int]:
    """The tokens, besides the tokenizer's own end, at which an evaluation stops reading."""
    try:
        stated = GenerationConfig.from_pretrained(source.base, revision=source.revision).eos_token_id
    except OSError:
        stated = GenerationConfig.from_model_config(source.load_config()).eos_token_id
    return [stated] if isinstance(stated, int) else list(stated or ())


def _is_whole(checkpoint: Path) -> bool:
    """The state is written last, so a checkpoint that lacks any of it was cut short."""
    try:
        json.loads((checkpoint / "trainer_state.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    return True


def fit(trainer: Any, steps_per_batch: int) -> Log:
    """Train, and return the log of every step."""
    folders = filter(_is_whole, Path(trainer.args.output_dir).glob("checkpoint-*"))
    whole = {int(path.name.rpartition("-")[2]): str(path) for path in folders}
    # The last step's checkpoint may fall among the iterations on one batch, whose samples are not saved.
    latest = max((step for step in whole if step % steps_per_batch == 0), default=0)
    advice = "Run the same command with a smaller micro_batch; it goes on from the last checkpoint."
    if trainer.args.per_device_train_batch_size == 1:
        advice = "Add --check and a higher sequence_tokens to the same command, which then proposes settings that fit."
    with _if_memory_runs_out(advice):
        trainer.train(resume_from_checkpoint=whole.get(latest))
    return [entry for entry in trainer.state.log_history if "loss" in entry]


def save(trainer: Any, source: ModelSource, readout: str | None, out: Path) -> None:
    """Every process calls this, since sharded weights are gathered."""
    if trainer.is_fsdp_enabled:
        trainer.accelerator.state.fsdp_plugin.set_state_dict_type("FULL_STATE_DICT")
    trainer.save_model(str(out))
    if not trainer.is_world_process_zero():
        return
    (out / "training_args.bin").unlink(missing_ok=True)  # A pickle.
    if (adapter := out / "adapter_config.json").exists():
        write_json(adapter, read_json(adapter) | {"base_model_name_or_path": source.base, "revision": source.revision})
        shutil.rmtree(out / "ref", ignore_errors=True)  # TRL's frozen copy of the starting adapter.
    write_json(out / "kairos.json", {"format": 1, "readout": readout})


def _starting_policy(recipe: Recipe, source: ModelSource, config: Any) -> dict[str, object]:
    """Give TRL the model in a form from which it takes the starting policy, not the bare base, as the KL's anchor."""
    settings, dtype = recipe.settings, weights_dtype(recipe)
    options = {"dtype": dtype, **loading_options(), **(config.model_init_kwargs or {}), **source.options}
    set_seed(config.seed)
    if source.adapter and settings.lora_rank:
        config.model_init_kwargs = None
        base = AutoModelForCausalLM.from_pretrained(source.base, **options)
        # ZeRO-3 cannot gather a float32 adapter together with half-precision weights.
        widen = getattr(config.deepspeed_plugin, "zero_stage", None) != 3
        policy = PeftModel.from_pretrained(base, str(source.adapter), is_trainable=True, autocast_adapter_dtype=widen)
        return {"model": policy}
    config.model_init_kwargs = options  # TRL loads the reference model with these.
    start = source.base
    if source.adapter:
        start, options["revision"] = str(merged_start(Path(config.output_dir))), None
    # Given only a name, TRL would load real weights in every process.
    model = AutoModelForCausalLM.from_pretrained(start, **options) if options["device_map"] == "meta" else start
    if not settings.lora_rank:
        return {"model": model}
    depth = source.load_config().get_text_config().num_hidden_layers
    frozen = "|".join(map(str, range(max(depth - (settings.lora_layers or depth), 0))))
    lora = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.lora_rank,
        lora_alpha=settings.lora_alpha or 2 * settings.lora_rank,
        target_modules="all-linear",
        exclude_modules=rf".*\.(?:layers|h)\.(?:{frozen})\..*" if frozen else None,
    )
    return {"model": model, "peft_config": lora}


def merged_start(checkpoints: Path) -> Path:
    return checkpoints / "start"


def merge_adapter(source: ModelSource, checkpoints: Path) -> None:
    """For full fine-tuning from an adapter: TRL loads the policy and its reference from one folder."""
    folder = merged_start(checkpoints)
    if source.adapter and not folder.exists():
        base = load_network(source, [torch.device("cpu")], torch.float32, None)
        draft = folder.with_suffix(".tmp")
        apply_adapter(base, source.adapter)[0].save_pretrained(draft)
        source.load_tokenizer().save_pretrained(draft)  # vLLM looks for it beside the weights.
        draft.rename(folder)
