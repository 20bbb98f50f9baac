"""Turn a recipe into TRL's configuration, refusing what would break the method."""

import os
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter, ValidationError
from transformers.integrations import get_available_reporting_integrations
from trl import GRPOConfig, SFTConfig

from kairos.errors import KairosError, unknown_name
from kairos.models.local.hardware import choose_devices, choose_dtype
from kairos.training.recipe import Recipe, divide_step
from kairos.training.settings import PolicyTraining

_MAX_TOKENS = 256
_SET_BY = {
    "per_device_train_batch_size": "micro_batch",
    "gradient_accumulation_steps": "episodes_per_step",
    "generation_batch_size": "episodes_per_step",
    "steps_per_generation": "episodes_per_step",
    "num_train_epochs": "epochs",
    "temperature": "rollout_temperature",
    "max_completion_length": "max_tokens",
    "chat_template_kwargs": "thinking",
    "output_dir": "--out",
    "use_cpu": "device",
}
_UNUSED_BY_CHOICES = "use_vllm", "top_k", "min_p", "entropy_coef", "use_adaptive_entropy"


def weights_dtype(recipe: Recipe) -> torch.dtype:
    """Trained weights stay in float32, since half precision would round small updates away."""
    if recipe.plan.model.dtype == "auto" and not recipe.settings.lora_rank:
        return torch.float32
    return choose_dtype(recipe.plan.model.dtype, choose_devices(recipe.runtime.device)[0])


def _values(recipe: Recipe, checkpoints: Path, processes: int) -> dict[str, Any]:
    """Return the config's fields but for the number of steps, which waits for the build."""
    settings, device = recipe.settings, choose_devices(recipe.runtime.device)[0]
    micro_batch, passes = divide_step(settings, processes)
    precision = choose_dtype(recipe.plan.model.dtype, device) if device.type == "cuda" else None
    defaults = {
        "bf16": precision == torch.bfloat16,
        "fp16": precision == torch.float16,
        "activation_checkpointing": device.type == "cuda",
        "save_total_limit": 2,
        "dataloader_pin_memory": False,
        "ddp_broadcast_buffers": False,
        "ddp_find_unused_parameters": False,
    }
    fixed = {
        "output_dir": str(checkpoints),
        "use_cpu": device.type == "cpu",
        "seed": recipe.plan.data.seed % 2**32,
        "learning_rate": settings.learning_rate,
        "max_steps": 1,
        "per_device_train_batch_size": micro_batch,
        "gradient_accumulation_steps": passes,
        "save_steps": settings.save_steps,
        "save_only_model": False,
        "ignore_data_skip": False,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "disable_tqdm": True,
        "eval_strategy": "no",
        "shuffle_dataset": False,
        "report_to": [name for name in settings.report_to if name != "none"],
        "trust_remote_code": recipe.runtime.trust_remote_code,
    }
    if isinstance(settings, PolicyTraining):
        defaults |= {"disable_dropout": True, "loss_type": "grpo"}
        fixed |= {
            "num_generations": settings.num_generations,
            "num_iterations": settings.num_iterations,
            "beta": settings.beta,
            "temperature": settings.rollout_temperature,
            "max_completion_length": recipe.plan.decoding.max_tokens or _MAX_TOKENS,
            "multi_objective_aggregation": "sum_then_normalize",
        }
    else:
        defaults |= {"max_length": None}
        fixed |= {"train_sampling_strategy": "sequential", "packing": False}
    return defaults | _passed_on(recipe, fixed) | fixed


def trl_config(recipe: Recipe, checkpoints: Path, processes: int) -> Any:
    """Make the config. Under a launcher this joins the process group."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    values = _values(recipe, checkpoints, processes)
    if values.get("use_vllm") and not find_spec("vllm"):
        raise KairosError("The recipe samples with vLLM. Run `pip install 'trl[vllm]'`, or --set trl.use_vllm=false.")
    if missing := set(values["report_to"]) - set(get_available_reporting_integrations()):
        raise KairosError(
            f"report_to names {', '.join(sorted(missing))}, which is not an installed tracker. Install it."
        )
    config = _accepted(recipe, values)
    if config.n_gpu > 1:
        raise KairosError(
            f"One process sees {config.n_gpu} GPUs. Use them all with `accelerate launch` (see docs/training.md), "
            "or one with CUDA_VISIBLE_DEVICES=0."
        )
    return config


def check_config(recipe: Recipe, processes: int) -> None:
    """Check the recipe for this many processes, on a machine that need not be the one that trains."""
    divide_step(recipe.settings, processes)
    _accepted(recipe, _values(recipe, Path("checkpoints"), 1) | {"report_to": []})


def _accepted(recipe: Recipe, values: dict[str, Any]) -> Any:
    try:
        return _config_type(recipe)(**values)
    except (ValueError, TypeError) as error:
        raise KairosError(f"TRL refuses the recipe: {error}") from None


def _config_type(recipe: Recipe) -> Any:
    return GRPOConfig if isinstance(recipe.settings, PolicyTraining) else SFTConfig


def _passed_on(recipe: Recipe, fixed: dict[str, Any]) -> dict[str, Any]:
    known = {field.name: field.type for field in fields(_config_type(recipe)) if field.init}
    values = {}
    for key, value in ((key, value) for key, value in recipe.settings.trl.items() if value is not None):
        if key not in known:
            raise unknown_name("TRL setting", key, known.keys() - fixed.keys() - _SET_BY.keys())
        if key in fixed or key in _SET_BY:
            own = _SET_BY.get(key, key if key in recipe.flat() else None)
            raise KairosError(f"trl.{key} is set by the suite. " + (f"Set {own} instead." if own else "Remove it."))
        values[key] = _converted(key, value, known[key])
    if recipe.plan.decoding.readout == "score":
        for key in [key for key in _UNUSED_BY_CHOICES if values.get(key)] + ["top_p"] * (values.get("top_p", 1) < 1):
            raise KairosError(
                f"trl.{key} belongs to free sampling, and the score readout samples among the options. "
                f"Remove it (--set trl.{key}=null), or use --set readout=generate."
            )
    truncates = values.get("top_k") or values.get("min_p") or values.get("top_p", 1) < 1
    if values.get("use_vllm") and truncates and values.get("vllm_importance_sampling_correction", True):
        raise KairosError(
            "With top_k, top_p or min_p, TRL's correction for vLLM is biased under a custom rollout. "
            "Use --set trl.vllm_importance_sampling_correction=false, or sample from the whole vocabulary."
        )
    return values


def _converted(key: str, value: Any, kind: Any) -> Any:
    """Check plain values, which also reads `1e-3`: to YAML that is text."""
    if kind not in (bool, int, float, str, bool | None, int | None, float | None):
        return value
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise KairosError(f"trl.{key} cannot be {value!r}: {error.errors()[0]['msg']}.") from None
