"""Load the starting policy, train it from the last checkpoint, and save it as a `--model`."""

import json
import shutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from kairos.training.config import weights_dtype
from kairos.training.method import Method, PolicyMethod, SupervisedMethod
from kairos.training.policy import PolicyTrainer
from kairos.training.recipe import Recipe
from kairos.training.supervised import CompletionTrainer, supervised_dataset
from kairos.training.watch import Log, Watch, mastered, no_signal, stalled


def make_trainer(
    recipe: Recipe,
    method: Method[Any],
    source: ModelSource,
    episodes: Sequence[Episode],
    config: Any,
    thinks: bool = False,
) -> Any:
    encoder = ChatEncoder(source.load_tokenizer(), recipe.plan.model.thinking)
    shared = {"args": config, "processing_class": source.load_tokenizer()}
    if isinstance(method, SupervisedMethod):
        limit = min(context_limit(source.load_config()), config.max_length or sys.maxsize)
        dataset = supervised_dataset(method, episodes, encoder, limit, _stop_ids(source), thinks)
        with _starting(source):
            trainer = CompletionTrainer(train_dataset=dataset, **shared, **_starting_policy(recipe, source, config))
        trainer.add_callback(Watch(None))
    elif isinstance(method, PolicyMethod):
        with _starting(source), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You are using 'rollout_func'")
            trainer = PolicyTrainer(method, episodes, encoder, **shared, **_starting_policy(recipe, source, config))
        trainer.add_callback(Watch(method.settings.patience))
    else:
        raise TypeError("A method is a SupervisedMethod or a PolicyMethod.")
    trainer.remove_callback(PrinterCallback)
    return trainer


@contextmanager
def _starting(source: ModelSource) -> Iterator[None]:
    """TRL loads the weights and checks its settings in one call, whose faults need different advice."""
    with explained(source.base):
        try:
            yield
        except ValueError as error:
            raise KairosError(f"Training cannot start. Check the recipe's `trl` settings. The cause: {error}") from None
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise KairosError(
                f"Memory ran out while loading {source.base} to train it. Set lora_rank, or shard the model with "
                "FSDP or DeepSpeed (see docs/training.md)."
            ) from None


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


def fit(trainer: Any, method: Method[Any]) -> tuple[Log, list[str]]:
    """Train, and return the log of every step with any notes for the report."""
    folders = filter(_is_whole, Path(trainer.args.output_dir).glob("checkpoint-*"))
    whole = {int(path.name.rpartition("-")[2]): str(path) for path in folders}
    # The last step's checkpoint may fall among the iterations on one batch, whose samples are not saved.
    latest = max((step for step in whole if step % method.settings.steps_per_batch == 0), default=0)
    try:
        trainer.train(resume_from_checkpoint=whole.get(latest))
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise KairosError(
            "Memory ran out. Run the same command with a smaller micro_batch; it goes on from the last checkpoint."
        ) from None
    log = [entry for entry in trainer.state.log_history if "loss" in entry]
    if isinstance(method, PolicyMethod) and (batches := stalled(log, method.settings.patience)):
        if not mastered(batches):
            raise no_signal(batches, method.layout.scored)
        return log, [f"Training ended at step {log[-1]['step']}: {len(batches)} batches in a row earned every reward."]
    if not any(entry.get("grad_norm", 1) for entry in log):
        return log, ["No step had any gradient, so the model is unchanged. Train for longer, or see docs/training.md."]
    return log, []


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


def _starting_policy(recipe: Recipe, source: ModelSource, config: Any) -> dict[str, Any]:
    """Give TRL the model in a form from which it takes the starting policy, not the bare base, as the KL's anchor."""
    settings, dtype = recipe.settings, weights_dtype(recipe)
    options = {"dtype": dtype, "device_map": None, **(config.model_init_kwargs or {}), **source.options}
    set_seed(config.seed)
    if source.adapter and settings.lora_rank:
        config.model_init_kwargs = None
        base = AutoModelForCausalLM.from_pretrained(source.base, **options)
        # ZeRO-3 cannot gather a float32 adapter together with half-precision weights.
        widen = getattr(config.deepspeed_plugin, "zero_stage", None) != 3
        policy = PeftModel.from_pretrained(base, str(source.adapter), is_trainable=True, autocast_adapter_dtype=widen)
        return {"model": policy}
    config.model_init_kwargs = options
    if source.adapter:
        config.model_init_kwargs["revision"] = None
        return {"model": str(merged_start(Path(config.output_dir)))}
    if not settings.lora_rank:
        return {"model": source.base}
    depth = source.load_config().get_text_config().num_hidden_layers
    frozen = "|".join(map(str, range(max(depth - (settings.lora_layers or depth), 0))))
    lora = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.lora_rank,
        lora_alpha=settings.lora_alpha or 2 * settings.lora_rank,
        target_modules="all-linear",
        exclude_modules=rf".*\.(?:layers|h)\.(?:{frozen})\..*" if frozen else None,
    )
    return {"model": source.base, "peft_config": lora}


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
