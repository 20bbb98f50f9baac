"""What a model's config says about how it may be run."""

import sys
from typing import Any

PACKABLE = frozenset(
    {
        *("llama", "smollm3", "olmo2", "olmo3", "granite", "gpt2", "phi", "phi3", "gemma", "gemma3_text"),
        *("mistral", "ministral", "mixtral", "qwen2", "qwen3", "qwen3_moe"),
    }
)
"""Model types in which tokens meet only in plain softmax attention. The tests compare each with the stock model."""


def why_unpackable(config: Any) -> str | None:
    """Say why prompts cannot share a forward pass or carry a bias; None when they can."""
    # Other multimodal models wrap a known text model too, but may give it positions of their own.
    config = config.get_text_config() if config.model_type == "gemma3" else config
    kinds = set(getattr(config, "layer_types", None) or ()) - {"full_attention", "sliding_attention"}
    if kinds:
        return f"it has {' and '.join(sorted(kinds))} layers"
    if getattr(config, "attn_logit_softcapping", None) or getattr(config, "final_logit_softcapping", None):
        return "it soft-caps its scores"
    if config.model_type in ("bloom", "mpt") or getattr(config, "alibi", False):
        return "it uses ALiBi"
    if config.model_type == "gpt_oss":
        return "it uses attention sinks"
    if getattr(config, "use_bidirectional_attention", False):
        return "its attention is not causal"
    if not type(config).__module__.startswith("transformers."):
        return "it runs its own code"
    if config.model_type not in PACKABLE:
        return f"its architecture, {config.model_type}, has not been checked against the stock model"
    return None


def logit_divisor(config: Any) -> float:
    """Granite divides its logits outside the layer that makes them."""
    return float(config.logits_scaling) if config.model_type == "granite" else 1.0


def context_limit(config: Any) -> int:
    text = config.get_text_config()
    stated = getattr(text, "max_position_embeddings", None) or getattr(text, "max_seq_len", None) or sys.maxsize
    rope = getattr(text, "rope_parameters", None) or {}
    if rope.get("rope_type") == "yarn" and rope.get("factor"):
        return max(stated, int(rope["factor"] * rope.get("original_max_position_embeddings", stated)))
    return int(stated)


def packing_limit(config: Any) -> int:
    """LongRoPE encodes every position anew once a sequence outgrows this length, so no prefix is shared beyond it."""
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return int(rope["original_max_position_embeddings"])
    return context_limit(config)


def feature_layers(config: Any) -> list[int]:
    """Indices into `hidden_states` at a third, two thirds and all of the depth."""
    count = config.get_text_config().num_hidden_layers + 1
    return [count // 3, 2 * count // 3, count - 1]
