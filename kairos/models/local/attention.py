"""Attention over a tree of prompts, with a per-key bias, as a transformers attention function on SDPA."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from kairos.models.local.tiles import Costs, Run, plan_tiles

TREE_ATTENTION = "kairos_tree_sdpa"


class SlotStore:
    """Tensors with one row for each slot of the prefix tree, each on the device that computed it."""

    def __init__(self) -> None:
        self.tensors: dict[int | str, torch.Tensor] = {}
        self.size = 0

    def write(self, name: int | str, slots: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        old = self.tensors.get(name)
        if old is None or len(old) < self.size:
            self.tensors[name] = rows.new_empty((self.size, *rows.shape[1:]))
            if old is not None:
                self.tensors[name][: len(old)] = old
        return self.tensors[name].index_copy_(0, slots, rows)


@dataclass(frozen=True, slots=True)
class _DevicePlan:
    new_slots: torch.Tensor
    batches: list[tuple[torch.Tensor, torch.Tensor, torch.Tensor]]
    """Each batch's query rows, key slots and additive mask."""
    order: torch.Tensor
    """Where each row of the forward pass stands among the batches' outputs."""


class TreePass:
    """One forward pass: its tokens, and which held keys each of them sees."""

    def __init__(self, runs: Sequence[Run], store: SlotStore, costs: Costs) -> None:
        self.ids = np.concatenate([run.ids for run in runs])
        self.positions = np.concatenate([np.arange(run.start, len(run.trail)) for run in runs])
        self.slots = np.concatenate([run.trail.slots[run.start :] for run in runs])
        self.layers_served = 0
        self._store = store
        self._batches = plan_tiles(runs, costs)
        self._plans: dict[tuple[torch.device, int | None], _DevicePlan] = {}

    def attend(
        self,
        layer: int,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        scale: float | None,
        window: int | None,
    ) -> torch.Tensor:
        """Take (1, heads, tokens, width) tensors and give (1, tokens, heads, width)."""
        heads, key_heads, width = query.shape[1], key.shape[1], query.shape[3]
        group = heads // key_heads
        if (query.device, window) not in self._plans:
            self._plans[query.device, window] = self._plan(query, group, window)
        plan = self._plans[query.device, window]
        held = self._store.write(layer, plan.new_slots, torch.cat([key, value]).permute(2, 0, 1, 3))
        by_token = query[0].transpose(0, 1)
        outputs = []
        for rows, slots, mask in plan.batches:
            tiles = len(mask)
            keys, values = held.index_select(0, slots).view(tiles, -1, 2, key_heads, width).permute(2, 0, 3, 1, 4)
            # Heads that share keys are laid out as further queries, so no key is copied for each head.
            queries = by_token.index_select(0, rows).view(tiles, -1, key_heads, group, width).transpose(1, 2)
            output = scaled_dot_product_attention(queries.flatten(2, 3), keys, values, attn_mask=mask, scale=scale)
            outputs.append(output.unflatten(2, (-1, group)).transpose(1, 2).reshape(-1, heads, width))
        self.layers_served += 1
        return torch.cat(outputs).index_select(0, plan.order)[None]

    def _plan(self, like: torch.Tensor, group: int, window: int | None) -> _DevicePlan:
        def put(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(like.device)

        batches = []
        for batch in self._batches:
            at, key_at = put(self.positions[batch.rows])[:, :, None], put(batch.key_positions)[:, None, :]
            unseen = key_at > at if window is None else (key_at > at) | (key_at <= at - window)
            mask = put(batch.seen).to(like.dtype)[put(batch.runs)].masked_fill_(unseen, -torch.inf)
            mask = mask.repeat_interleave(group, dim=1)[:, None]
            batches.append((put(batch.rows.ravel()), put(batch.slots.ravel()), mask))
        _, order = np.unique(np.concatenate([batch.rows.ravel() for batch in self._batches]), return_index=True)
        return _DevicePlan(put(self.slots), batches, put(order))


def _tree_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    tree_pass: TreePass | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    if tree_pass is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    scale, window = options.get("scaling"), options.get("sliding_window")
    return tree_pass.attend(module.layer_idx, query, key, value, scale, window), None


AttentionInterface.register(TREE_ATTENTION, _tree_attention)
# Without a mask function, ordinary calls to the same network would lose their padding and window masks.
AttentionMaskInterface.register(TREE_ATTENTION, sdpa_mask)
