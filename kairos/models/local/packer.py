"""Compute each distinct prefix once, in full forward passes, and keep its keys, values and hidden states."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from kairos.models.local.architectures import feature_layers
from kairos.models.local.attention import SlotStore, TreePass
from kairos.models.local.hardware import free_bytes
from kairos.models.local.linear import FastLinears
from kairos.models.local.prefixes import START, PrefixTree, Trail
from kairos.models.local.tiles import CPU_COSTS, GPU_COSTS, Run
from kairos.models.local.tokens import NO_TOKENS, Tokens

_STATES = "states"
_CPU_CACHE_BYTES = 2**29
# cuDNN's kernel is left out because it compiles anew for every shape.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Packer:
    def __init__(self, network: Any, batch_tokens: int) -> None:
        self.batch_tokens = batch_tokens
        self.computed = 0
        """Tokens that have been through the network."""
        self._network = network
        self._linears = FastLinears(network)
        self._costs = CPU_COSTS if network.device.type == "cpu" else GPU_COSTS
        self._feature_layers = feature_layers(network.config)
        self.reset(limit=1)
        # One token shows what a slot costs on each device.
        self.extend(START, NO_TOKENS.plus((0,)))
        self.flush()
        self.reset(self._affordable_slots())
        self.computed = 0

    def reset(self, limit: int) -> None:
        """Forget everything, and hold at most `limit` tokens from now on, unless one request needs more."""
        self.tree = PrefixTree(limit)
        self.queued = 0
        self._queue: deque[Run] = deque()
        self._store = SlotStore()

    def extend(self, trail: Trail, tokens: Tokens) -> Trail:
        """Give the trail of `tokens` after `trail`, queueing those that are not held."""
        longer, new = self.tree.extend(trail, tokens)
        if new:
            self._queue.append(Run(tokens.ids[-new:], longer))
            self.queued += new
        return longer

    def flush(self) -> None:
        while self.queued:
            passes = -(-self.queued // self.batch_tokens)
            self.step(-(-self.queued // passes))

    def step(self, count: int) -> None:
        """Compute the first `count` queued tokens in one forward pass."""
        runs, room = [], count
        while room:
            run = self._queue.popleft()
            if len(run.ids) > room:
                run, rest = run.split(room)
                self._queue.appendleft(rest)
            runs.append(run)
            room -= len(run.ids)
        self._forward(runs)
        self.queued -= count
        self.computed += count

    def states(self, slots: np.ndarray) -> torch.Tensor:
        """Give (slot, feature layer, width) hidden states."""
        held = self._store.tensors[_STATES]
        return held.index_select(0, torch.from_numpy(slots).to(held.device))

    def logits(self, slots: np.ndarray) -> torch.Tensor:
        """Give float32 logits for the token after each slot."""
        with self._linears.applied():
            return self._network.get_output_embeddings()(self.states(slots)[:, -1].contiguous()).float()

    def _forward(self, runs: Sequence[Run]) -> None:
        if self.tree.extent > self._store.size:
            self._store.size = max(self.tree.extent, min(2 * self.tree.extent, self.tree.limit))
        tree_pass = TreePass(runs, self._store, self._costs)
        device = self._network.device
        with sdpa_kernel(_KERNELS), self._linears.applied():
            output = self._network.base_model(
                input_ids=torch.from_numpy(tree_pass.ids)[None].to(device),
                position_ids=torch.from_numpy(tree_pass.positions)[None].to(device),
                # Any four-dimensional mask stops transformers from building one; the pass has its own.
                attention_mask=torch.zeros((1, 1, 1, 1), dtype=self._network.dtype, device=device),
                use_cache=False,
                output_hidden_states=self._feature_layers,
                tree_pass=tree_pass,
            )
        if tree_pass.layers_served != self._network.config.num_hidden_layers:
            raise RuntimeError("This version of transformers did not pass the tree mask to every attention layer.")
        last = output.last_hidden_state[0]
        earlier = [output.hidden_states[layer][0].to(last) for layer in self._feature_layers[:-1]]
        slots = torch.from_numpy(tree_pass.slots).to(last.device)
        self._store.write(_STATES, slots, torch.stack([*earlier, last], dim=1))

    def _affordable_slots(self) -> int:
        slot_bytes: Counter[torch.device] = Counter()
        for tensor in self._store.tensors.values():
            slot_bytes[tensor.device] += tensor[0].nbytes
        # A GPU is ours to fill; main memory is shared, so the cache stays in proportion to the model.
        modest = max(_CPU_CACHE_BYTES, self._network.get_memory_footprint() // 2)
        return min(
            int(0.6 * free_bytes(device) if device.type == "cuda" else min(modest, free_bytes(device) / 2)) // size
            for device, size in slot_bytes.items()
        )
