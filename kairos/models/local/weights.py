"""Load weights onto the chosen devices, refusing a model that cannot fit or an adapter that does not apply."""

import warnings
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM
from transformers.utils import logging

from kairos.errors import KairosError
from kairos.models.local.hardware import free_bytes, is_out_of_memory
from kairos.models.local.source import ModelSource, explained

_HEADROOM = 1.1
_ADVICE = "Choose a smaller model or --dtype bfloat16, or serve it elsewhere and use openai:NAME with --base-url."


def skeleton(config: Any, trust_remote_code: bool) -> Any:
    """The network's shapes, without any weights."""
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(config, trust_remote_code=trust_remote_code)


def weight_bytes(source: ModelSource, config: Any, dtype: torch.dtype) -> int:
    """Size the weights from the config alone."""
    with explained(source.base):
        parameters = skeleton(config, source.trust_remote_code).num_parameters()
    bits = 8 * dtype.itemsize
    if quantization := getattr(config, "quantization_config", None):
        four = quantization.get("load_in_4bit") or "4" in str(quantization.get("quant_method"))
        bits = quantization.get("bits") or (4 if four else 8)
    return int(parameters * bits // 8)


def load_network(source: ModelSource, devices: list[torch.device], dtype: torch.dtype, attention: str | None) -> Any:
    """Load the base model. `attention` names an attention function; None takes the model's own."""
    needed = weight_bytes(source, source.load_config(), dtype)
    free = {device: free_bytes(device) for device in devices}
    if needed * _HEADROOM > sum(free.values()):
        raise KairosError(
            f"{source.base} needs about {needed * _HEADROOM / 1e9:.1f} GB in {str(dtype).removeprefix('torch.')}, and "
            f"{sum(free.values()) / 1e9:.1f} GB is free on {', '.join(map(str, devices))}. {_ADVICE}"
        )
    roomiest = max(devices, key=free.__getitem__)
    # Layers on several GPUs run in turn, so spreading only pays when one GPU would have little room for the cache.
    if len(devices) == 1 or 2 * needed <= free[roomiest]:
        placement: dict[str, object] = {"device_map": {"": roomiest}}
    else:
        placement = {"device_map": "balanced", "max_memory": {gpu.index: int(0.95 * free[gpu]) for gpu in devices}}
    # This silences the bar for loading, which would tear the run's own, and keeps the one for downloading.
    outer_hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **{**options, "disable": True}))
    try:
        with explained(source.base):
            network, report = AutoModelForCausalLM.from_pretrained(
                source.base,
                dtype=dtype,
                attn_implementation=attention,
                output_loading_info=True,
                **placement,
                **source.options,
            )
    except (SafetensorError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise KairosError(f"Memory ran out while loading {source.base}. {_ADVICE}") from None
        raise KairosError(f"The weights of {source.base} cannot be read. Fetch or save them again: {error}") from error
    finally:
        logging.set_tqdm_hook(outer_hook)
    if missing := sorted(report["missing_keys"]):
        raise KairosError(
            f"{source.base} lacks {len(missing)} weights, such as {missing[0]}, which would be random. "
            "Give a complete causal language model."
        )
    return network.eval().requires_grad_(False)


def apply_adapter(network: Any, adapter: Path) -> tuple[Any, bool]:
    """Give the adapted network, and whether the adapter changes anything: an untrained one does not."""
    from peft import PeftConfig, PeftModel, get_peft_model_state_dict, load_peft_weights

    if not any(adapter.glob("adapter_model.*")):
        raise KairosError(f"The adapter {adapter} has no adapter_model.safetensors. Save it again.")
    before = _probe(network)
    try:
        if PeftConfig.from_pretrained(str(adapter)).is_prompt_learning:
            raise KairosError(f"The adapter {adapter} adds virtual tokens, which are not supported. Use LoRA.")
        saved = load_peft_weights(str(adapter), device="cpu")
        with warnings.catch_warnings(action="ignore"):  # PEFT only warns of missing weights; they are refused below.
            wrapped = PeftModel.from_pretrained(network, str(adapter), torch_device="cpu")
    except (SafetensorError, RuntimeError, ValueError) as error:
        reason = " ".join(str(error).split())[:400]
        raise KairosError(f"The adapter {adapter} does not fit its base model. Check the base: {reason}") from error
    expected = get_peft_model_state_dict(wrapped, save_embedding_layers=False)
    strays = sorted(expected.keys() - saved.keys()) + sorted(key for key in saved.keys() - expected if "lora_" in key)
    if strays:
        raise KairosError(
            f"The adapter {adapter} would not be applied: {len(strays)} of its weights, such as {strays[0]}, "
            "match nothing in the base model. Check base_model_name_or_path and target_modules."
        )
    # Merging makes the adapter free to run, but half precision would round small updates away.
    adapted = wrapped.merge_and_unload() if network.dtype == torch.float32 else wrapped.get_base_model()
    changed = not torch.equal(before, _probe(adapted.eval()))
    if not changed and any(weight.any() for key, weight in saved.items() if "lora_B" in key):
        raise KairosError(
            f"The adapter {adapter} loaded, but the model's output is the base model's. "
            "Check its lora_alpha, or try --dtype float32."
        )
    return adapted.requires_grad_(False), changed


@torch.no_grad()
def _probe(network: Any) -> torch.Tensor:
    return network(input_ids=torch.arange(10, 18, device=network.device)[None], use_cache=False).logits
