"""Estimate a job's memory on each device, and its disk, from the model's config alone.

The cost of TRL's logits on a CPU was fitted to the jobs of eval/training/memory.py. All other parts are arithmetic.
"""

from dataclasses import dataclass
from math import ceil, floor, inf
from typing import Any

import torch

from kairos.models.local.architectures import context_limit
from kairos.models.local.weights import skeleton
from kairos.training.config import KEPT_CHECKPOINTS, trl_settings
from kairos.training.method import ScoreMethod
from kairos.training.recipe import Recipe, divide_step
from kairos.training.settings import PolicyTraining, PreferenceTraining

GB = 10**9
_RUNTIME = 1.5 * GB
"""A GPU's context and its allocator's slack, or the libraries on a CPU."""
_VLLM_WORKSPACE = 2 * GB
_TILE_TOKENS, _TILE_WIDTH = 4096, 32768
"""TRL computes logits in tiles of at most this size."""
_UNFUSED_COPIES = 9
"""Of a tile, as measured on a CPU, where TRL has no fused kernel."""
_PREDICTED = 64
"""Positions at which the suite's own scoring takes logits, for one prompt."""
BY_LENGTH = "activations", "logits", "generation"
"""The parts that rest on a guess at the longest sequence."""


@dataclass(frozen=True)
class Shape:
    parameters: int
    layers: int
    hidden: int
    intermediate: int
    attention: int
    """The width of all query heads together."""
    cached: int
    """The width of all key heads together."""
    vocabulary: int
    context: int
    adapted: int
    """LoRA's parameters in one layer, at rank 1."""

    @classmethod
    def of(cls, config: Any, *, trust_remote_code: bool = False) -> "Shape":
        network, text = skeleton(config, trust_remote_code), config.get_text_config()
        heads, hidden = text.num_attention_heads, text.hidden_size
        head = getattr(text, "head_dim", None) or hidden // heads
        linears = (each for each in network.base_model.modules() if isinstance(each, torch.nn.Linear))
        return cls(
            network.num_parameters(),
            text.num_hidden_layers,
            hidden,
            getattr(text, "intermediate_size", None) or 4 * hidden,
            heads * head,
            (getattr(text, "num_key_value_heads", None) or heads) * head,
            text.vocab_size,
            context_limit(config),
            sum(each.in_features + each.out_features for each in linears) // text.num_hidden_layers,
        )


@dataclass(frozen=True)
class Hardware:
    capacity: float
    """The bytes of one device."""
    is_gpu: bool = True
    processes: int = 1
    sharded: bool = False


class Demand:
    """A step holds some parts throughout, and either samples or updates. Each part is in bytes on one device."""

    def __init__(self, recipe: Recipe, shape: Shape, hardware: Hardware) -> None:
        settings, trl = recipe.settings, trl_settings(recipe)
        self._recipe, self._shape, self._trl, self.hardware = recipe, shape, trl, hardware
        self._width = 2 if recipe.plan.model.dtype in ("bfloat16", "float16", hardware.is_gpu and "auto") else 4
        self.tokens: int = trl.get("vllm_max_model_length") or trl.get("max_length") or settings.sequence_tokens
        self._depth = min(shape.layers, (settings.lora_rank and settings.lora_layers) or shape.layers)
        self.trained = settings.lora_rank * shape.adapted * self._depth or shape.parameters
        optimiser = str(trl.get("optim", ""))
        self._state = 0 if optimiser == "sgd" else 2 if "8bit" in optimiser else 8
        self._micro_batch, self._passes = divide_step(settings, hardware.processes)
        shards = hardware.processes if hardware.sharded else 1
        frozen = self._width * shape.parameters * bool(settings.lora_rank)
        has_reference = getattr(settings, "beta", 0) and not settings.lora_rank
        self.held: dict[str, float] = {
            "weights": (frozen + 4 * self.trained) / shards,
            "optimiser": self._state * self.trained / shards,
            "reference model": 4 * shape.parameters / shards if has_reference else 0,
            "runtime": _RUNTIME,
        }
        # Without sharding, several processes keep a second copy of the gradients to exchange.
        copies = 2 if hardware.processes > shards else 1
        self.update: dict[str, float] = {
            "gradients": 4 * self.trained * copies / shards,
            "working weights": self._working_weights(),
            "activations": self._activations(),
            "logits": self._logits(),
        }
        self.sampling: dict[str, float] = {}
        self.vllm_least = self.vllm_share = 0.0
        if trl.get("use_vllm") and trl.get("vllm_mode", "colocate") == "colocate":
            self._add_vllm()
        elif isinstance(settings, PolicyTraining) and not (trl.get("use_vllm") or recipe.method.layout.scored):
            prefill = self._width * (4 * shape.hidden + 3 * shape.intermediate)
            rows = self._micro_batch * self._passes // settings.stages
            self.sampling["generation"] = rows * self.tokens * (self._cache() + prefill)

    def peak(self, without: tuple[str, ...] = ()) -> float:
        held, *phases = (
            sum(size for name, size in each.items() if name not in without)
            for each in (self.held, self.update, self.sampling)
        )
        return held + max(phases)

    def fits(self, without: tuple[str, ...] = ()) -> bool:
        return self.peak(without) <= self.hardware.capacity and self.vllm_least <= self.vllm_share

    @property
    def disk(self) -> int:
        """A new checkpoint is written before the oldest is deleted."""
        settings, kept = self._recipe.settings, self._trl.get("save_total_limit", KEPT_CHECKPOINTS)
        saves = ceil(settings.max_steps / settings.save_steps) if settings.max_steps else inf
        checkpoint, model = (4 + self._state) * self.trained, 4 * self.trained
        return int(max(min(saves, kept + 1) * checkpoint, min(saves, kept) * checkpoint + model))

    def _working_weights(self) -> float:
        """The layers that sharding has gathered, with their gradients, or else the half-precision copies."""
        shape, whole = self._shape, not self._recipe.settings.lora_rank
        if self.hardware.sharded:
            gathered = 2 * shape.vocabulary * shape.hidden + 2 * shape.parameters / shape.layers
            return gathered * (self._width + 4 * whole)
        return 2 * self.trained if self._width == 2 else 0

    def _rows(self) -> int:
        settings = self._recipe.settings
        if isinstance(settings, PolicyTraining) and self._recipe.method.layout.scored:
            # One pass over a prompt serves all its samples.
            return min(self._micro_batch, ceil(self._micro_batch * self._passes / settings.num_generations))
        return self._micro_batch * (2 if isinstance(settings, PreferenceTraining) else 1)

    def _activations(self) -> float:
        shape, lora = self._shape, self._recipe.settings.lora_rank
        layer = self._width * (8 * shape.hidden + 5 * shape.attention + 4 * shape.intermediate)
        if lora and self._width == 2:  # Each float32 adapter keeps its own cast of its input.
            layer += 2 * (5 * shape.hidden + shape.attention + shape.intermediate)
        if self._trl.get("activation_checkpointing", self.hardware.is_gpu):
            kept = shape.layers * shape.hidden * (self._width if lora else 4) + 1.5 * layer
        else:
            kept = (self._depth + 0.5) * layer
        return self._rows() * self.tokens * (kept + self._width * self.tokens)  # The last is the attention mask.

    def _logits(self) -> float:
        """Three float32 copies are alive in the backward pass."""
        settings, vocabulary = self._recipe.settings, self._shape.vocabulary
        if isinstance(settings, PolicyTraining) or isinstance(self._recipe.method, ScoreMethod):
            scores_few = self._recipe.method.layout.scored
        else:
            plain = not isinstance(settings, PreferenceTraining) and self._trl.get("loss_type", "nll") == "nll"
            scores_few = plain and not self.hardware.is_gpu and self.hardware.processes == 1
        if scores_few:
            return 12 * self._rows() * min(_PREDICTED, self.tokens) * vocabulary
        copies = 3 if self.hardware.is_gpu else _UNFUSED_COPIES
        return 4 * copies * min(self._rows() * self.tokens, _TILE_TOKENS) * min(vocabulary, _TILE_WIDTH)

    def _cache(self) -> float:
        """The keys and values of one token."""
        return 2 * self._width * self._shape.layers * self._shape.cached

    def _add_vllm(self) -> None:
        """Unless the recipe sets its share, vLLM gets what is free while it is awake, as far as it can use that."""
        capacity, split = self.hardware.capacity, self._trl.get("vllm_tensor_parallel_size", 1)
        longest = self._trl.get("vllm_max_model_length") or self._shape.context
        least = (2 * self._shape.parameters + longest * self._cache()) / max(split, 1) + _VLLM_WORKSPACE
        sleeps = self._trl.get("vllm_enable_sleep_mode", True)
        free = capacity - sum(self.held.values()) - (0 if sleeps else sum(self.update.values()))
        useful = least + self._micro_batch * self._passes * self.tokens * self._cache()
        self.vllm_least = ceil(100 * least / capacity) / 100
        chosen = max(self.vllm_least, floor(100 * min(0.9 * free, useful) / capacity) / 100)
        self.vllm_share = self._trl.get("vllm_gpu_memory_utilization", chosen)
        (self.sampling if sleeps else self.held)["vLLM"] = self.vllm_share * capacity
