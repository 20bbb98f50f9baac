"""Attention over a tree of prompts, with a per-key bias, as a transformers attention function on SDPA."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from kairos.models.local.tiles import Costs, TokenRun, plan_tiles

TREE_ATTENTION = "kairos_tree_sdpa"


class SlotStore:
    """Tensors of shape (parts, slots, width), each on the device that computed it.

    A layer's parts are the heads of its keys and then of its values, so that one head's keys lie together.
    """

    def __init__(self) -> None:
        self.tensors: dict[int | str, torch.Tensor] = {}
        self.size = 0

    def write(self, name: int | str, slots: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        old = self.tensors.get(name)
        if old is None or old.shape[1] < self.size:
            self.tensors[name] = rows.new_empty((len(rows), self.size, rows.shape[2]))
            if old is not None:
                self.tensors[name][:, : old.shape[1]] = old
        return self.tensors[name].index_copy_(1, slots, rows)


def gather(held: torch.Tensor, slots: torch.Tensor) -> torch.Tensor:
    """Copy some slots of a store's tensor. On a CPU, selecting whole rows of a matrix is the quick way."""
    parts, size, width = held.shape
    rows = torch.arange(0, parts * size, size, device=held.device)[:, None] + slots
    return held.view(-1, width).index_select(0, rows.view(-1)).view(parts, -1, width)


@dataclass(frozen=True, slots=True)
class Plan:
    """A pass's tensors for one device and one sliding window."""

    new_slots: torch.Tensor
    batches: list[tuple[torch.Tensor, torch.Tensor | slice, torch.Tensor]]
    """Each batch of tiles: its query rows, its key slots, and its additive (tile, query, key) mask."""
    order: torch.Tensor
    """Where each row of the forward pass stands among the batches' outputs."""


class Pass(ABC):
    """One forward pass: its tokens, and which held keys each of them sees."""

    def __init__(self, ids: np.ndarray, positions: np.ndarray, store: SlotStore) -> None:
        self.ids, self.positions = ids, positions
        self.layers_served = 0
        self._store = store
        self._plans: dict[tuple[torch.device, int | None], Plan] = {}

    @abstractmethod
    def _plan(self, like: torch.Tensor, group: int, window: int | None) -> Plan:
        """A mask repeats each query's line for the `group` heads that share keys."""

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
        held = self._store.write(layer, plan.new_slots, torch.cat([key[0], value[0]]))
        by_token = query[0].transpose(0, 1)
        outputs = []
        for rows, slots, mask in plan.batches:
            tiles, _, seen = mask.shape
            pairs = held[:, slots] if isinstance(slots, slice) else gather(held, slots)
            keys, values = pairs.view(2, key_heads, tiles, -1, width)[..., :seen, :].transpose(1, 2)
            # Heads that share keys are laid out as further queries, so no key is copied for each head.
            queries = by_token.index_select(0, rows).view(tiles, -1, key_heads, group, width).transpose(1, 2)
            output = scaled_dot_product_attention(queries.flatten(2, 3), keys, values, mask[:, None], scale=scale)
            outputs.append(output.unflatten(2, (-1, group)).transpose(1, 2).reshape(-1, heads, width))
        self.layers_served += 1
        return torch.cat(outputs).index_select(0, plan.order)[None]


class TreePass(Pass):
    """Runs of new tokens anywhere in the tree. Each tile's keys are gathered from their slots."""

    def __init__(self, runs: Sequence[TokenRun], store: SlotStore, costs: Costs) -> None:
        positions = np.concatenate([np.arange(run.start, len(run.trail)) for run in runs])
        super().__init__(np.concatenate([run.ids for run in runs]), positions, store)
        self.slots = np.concatenate([run.trail.slots[run.start :] for run in runs])
        self._batches = plan_tiles(runs, costs)

    def _plan(self, like: torch.Tensor, group: int, window: int | None) -> Plan:
        put = partial(torch.as_tensor, device=like.device)
        batches: list[tuple[torch.Tensor, torch.Tensor | slice, torch.Tensor]] = []
        for batch in self._batches:
            at, key_at = put(self.positions[batch.rows])[:, :, None], put(batch.key_positions)[:, None, :]
            unseen = key_at > at if window is None else (key_at > at) | (key_at <= at - window)
            mask = put(batch.seen).to(like.dtype)[put(batch.runs)].masked_fill_(unseen, -torch.inf)
            batches.append((put(batch.rows.ravel()), put(batch.slots.ravel()), mask.repeat_interleave(group, dim=1)))
        _, order = np.unique(np.concatenate([batch.rows.ravel() for batch in self._batches]), return_index=True)
        return Plan(put(self.slots), batches, put(order))


def _tree_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    tree_pass: Pass | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    if tree_pass is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    scale, window = options.get("scaling"), options.get("sliding_window")
    return tree_pass.attend(module.layer_idx, query, key, value, scale, window), None


AttentionInterface.register(TREE_ATTENTION, _tree_attention)
# Without a mask function, ordinary calls to the same network would lose their padding and window masks.
AttentionMaskInterface.register(TREE_ATTENTION, sdpa_mask)
