"""Turn a recipe into TRL's configuration, refusing what would break the method."""

import os
from collections.abc import Mapping
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter, ValidationError
from transformers.integrations import INTEGRATION_TO_CALLBACK, get_available_reporting_integrations
from trl import DPOConfig, GRPOConfig, SFTConfig

from kairos.errors import KairosError, unknown_name
from kairos.models.local.hardware import choose_devices, choose_dtype
from kairos.training.method import PolicyMethod, completion_limit
from kairos.training.recipe import Recipe, divide_step
from kairos.training.settings import PolicyTraining, PreferenceTraining

KEPT_CHECKPOINTS = 2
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
    "gradient_checkpointing": "trl.activation_checkpointing",
    "hub_token": "the HF_TOKEN variable",  # A recipe is copied into the report.
}
_FREE_SAMPLING = {
    "use_vllm": False,
    "top_k": 0,
    "top_p": 1,
    "min_p": 0,
    "repetition_penalty": 1,
    "generation_kwargs": {},
    "router_aux_loss_coef": 0,
}
"""Settings that a choice among options has no use for, each with the value that switches it off."""
_CHOICES: dict[type, dict[str, tuple[str, ...]]] = {
    SFTConfig: {"loss_type": ("nll", "dft")},
    DPOConfig: {},
    GRPOConfig: {
        "loss_type": ("grpo", "dr_grpo", "dapo", "bnpo", "cispo", "sapo", "luspo", "vespo"),
        "scale_rewards": ("group", "batch", "none"),
        "importance_sampling_level": ("token", "sequence"),
        "vllm_mode": ("colocate", "server"),
        "vllm_importance_sampling_mode": ("token_truncate", "token_mask", "sequence_truncate", "sequence_mask"),
    },
}
"""TRL would find a mistake in these only once the weights are loaded."""


def weights_dtype(recipe: Recipe) -> torch.dtype:
    """Trained weights stay in float32, since half precision would round small updates away."""
    name, device = recipe.plan.model.dtype, choose_devices(recipe.runtime.device)[0]
    # A job on a CPU must resume alike on a processor of another kind.
    if not recipe.settings.lora_rank or (name == "auto" and device.type == "cpu"):
        return torch.float32
    return choose_dtype(name, device)


def trl_values(recipe: Recipe, checkpoints: Path, processes: int) -> dict[str, object]:
    """Check and return the config's fields but for the number of steps, which waits for the build."""
    settings, device = recipe.settings, choose_devices(recipe.runtime.device)[0]
    micro_batch, passes = divide_step(settings, processes)
    precision = choose_dtype(recipe.plan.model.dtype, device) if device.type == "cuda" else None
    for name in sorted({*settings.report_to} - {"none", *INTEGRATION_TO_CALLBACK}):
        raise unknown_name("tracker", name, INTEGRATION_TO_CALLBACK)
    defaults: dict[str, object] = {
        "bf16": precision == torch.bfloat16,
        "fp16": precision == torch.float16,
        "activation_checkpointing": device.type == "cuda",
        "save_total_limit": KEPT_CHECKPOINTS,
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
        "report_to": [name for name in settings.report_to if name != "none"],
        "trust_remote_code": recipe.runtime.trust_remote_code,
    }
    if isinstance(settings, PolicyTraining):
        defaults |= {"disable_dropout": True, "loss_type": "grpo", "vllm_enable_sleep_mode": True}
        if recipe.plan.decoding.readout != "generate":
            defaults["router_aux_loss_coef"] = 0.0  # Scoring the choices yields no routing loss for expert layers.
        fixed |= {
            "num_generations": settings.num_generations,
            "num_iterations": settings.num_iterations,
            "beta": settings.beta,
            "temperature": settings.rollout_temperature,
            "max_completion_length": completion_limit(recipe.plan),
            "multi_objective_aggregation": "sum_then_normalize",
            "shuffle_dataset": False,
        }
    elif isinstance(settings, PreferenceTraining):
        defaults |= {"max_length": None}
        fixed |= {"beta": settings.beta, "train_sampling_strategy": "sequential", "remove_unused_columns": False}
    else:
        defaults |= {"max_length": None}
        fixed |= {
            "train_sampling_strategy": "sequential",
            "shuffle_dataset": False,
            "packing": False,
            "completion_only_loss": None,  # The data set brings its own labels.
            "assistant_only_loss": False,
            "dataset_kwargs": {"skip_prepare_dataset": True},
        }
    return defaults | _passed_on(recipe, fixed) | fixed


def trl_config(recipe: Recipe, checkpoints: Path, processes: int) -> Any:
    """Make the config. Under a launcher this joins the process group."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    values = trl_values(recipe, checkpoints, processes)
    if values.get("use_vllm") and not find_spec("vllm"):
        raise KairosError("The recipe samples with vLLM. Install the extra `vllm`, or --set trl.use_vllm=false.")
    for name in sorted({*recipe.settings.report_to} - {"none", *get_available_reporting_integrations()}):
        raise KairosError(f"report_to names {name}, which is not an installed tracker. Install it.")
    config = _accepted(recipe, values)
    if config.n_gpu > 1:
        raise KairosError(
            f"One process sees {config.n_gpu} GPUs. Use them all with `accelerate launch` "
            "(see docs/training.md), or one with CUDA_VISIBLE_DEVICES=0."
        )
    return config


def check_config(recipe: Recipe) -> None:
    """Check the recipe on a machine that need not be the one that trains."""
    _accepted(recipe, trl_values(recipe, Path("checkpoints"), 1) | {"report_to": []})


def trl_settings(recipe: Recipe) -> dict[str, Any]:
    """Those that the recipe itself gives."""
    return _passed_on(recipe, {})


def _accepted(recipe: Recipe, values: Mapping[str, object]) -> Any:
    try:
        return _config_type(recipe)(**values)
    except (ValueError, TypeError) as error:
        raise KairosError(f"TRL refuses the recipe: {error}") from None


def _config_type(recipe: Recipe) -> Any:
    if isinstance(recipe.settings, PreferenceTraining):
        return DPOConfig
    return GRPOConfig if isinstance(recipe.settings, PolicyTraining) else SFTConfig


def _passed_on(recipe: Recipe, fixed: Mapping[str, object]) -> dict[str, object]:
    known = {field.name: field.type for field in fields(_config_type(recipe)) if field.init}
    values = {}
    for key, value in ((key, value) for key, value in recipe.settings.trl.items() if value is not None):
        if key not in known:
            raise unknown_name("TRL setting", key, known.keys() - fixed.keys() - _SET_BY.keys())
        if key in fixed or key in _SET_BY:
            own = _SET_BY.get(key, key if key in recipe.flat() else None)
            raise KairosError(f"trl.{key} is set by the suite. " + (f"Set {own} instead." if own else "Remove it."))
        values[key] = _converted(key, value, known[key])
        if values[key] not in (choices := _CHOICES[_config_type(recipe)].get(key, [values[key]])):
            raise unknown_name(f"trl.{key}", str(value), choices)
    if isinstance(recipe.method, PolicyMethod):
        _check_policy(recipe.method, values)
    return values


def _check_policy(method: PolicyMethod[Any], values: dict[str, Any]) -> None:
    if method.layout.scored:
        for key in (key for key, off in _FREE_SAMPLING.items() if values.get(key, off) != off):
            raise KairosError(
                f"trl.{key} belongs to free sampling, and this readout samples among the options. "
                f"Remove it (--set trl.{key}=null), or use --set readout=generate."
            )
    truncates = values.get("top_k") or values.get("min_p") or values.get("top_p", 1) < 1
    if values.get("use_vllm") and truncates and values.get("vllm_importance_sampling_correction", True):
        raise KairosError(
            "With top_k, top_p or min_p, TRL's correction for vLLM is biased under a custom rollout. "
            "Use --set trl.vllm_importance_sampling_correction=false, or sample from the whole vocabulary."
        )
    weights = values.get("reward_weights", [1] * len(method.rewards))
    numbers = isinstance(weights, list) and all(isinstance(weight, int | float) for weight in weights)
    if not numbers or len(weights) != len(method.rewards):
        raise KairosError(f"trl.reward_weights must list one number for each of: {', '.join(method.rewards)}.")
    if values.get("sync_ref_model") and (method.settings.lora_rank or not method.settings.beta):
        raise KairosError("trl.sync_ref_model needs a reference model. Remove it, or use lora_rank=0 and beta above 0.")


def _converted(key: str, value: Any, kind: Any) -> Any:
    """Check plain values, which also reads `1e-3`: to YAML that is text."""
    if key.endswith("_kwargs") and not isinstance(value, dict):
        raise KairosError(f"trl.{key} cannot be {value!r}. Give a mapping, as in --set 'trl.{key}={{name: value}}'.")
    if kind not in (bool, int, float, str, bool | None, int | None, float | None):
        return value
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise KairosError(f"trl.{key} cannot be {value!r}: {error.errors()[0]['msg']}.") from None
