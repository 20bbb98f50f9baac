"""Compute each distinct prefix once, in full forward passes, and keep its keys, values and hidden states."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from kairos.models.local.architectures import feature_layers, logit_divisor
from kairos.models.local.attention import Pass, SlotStore, TreePass, gather
from kairos.models.local.hardware import free_bytes
from kairos.models.local.linear import FastLinears
from kairos.models.local.prefixes import START, PrefixTree, Trail
from kairos.models.local.tiles import CPU_COSTS, GPU_COSTS, TokenRun
from kairos.models.local.tokens import NO_TOKENS, Tokens

LOGIT_ROWS = 256
"""The most rows of logits that exist at once."""
_STATES = "states"
_CPU_CACHE_BYTES = 2**29
_TREE_SHARE, _DECODING_SHARE = 0.2, 0.45
# cuDNN's kernel is left out because it compiles anew for every shape.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Packer:
    def __init__(self, network: Any, batch_tokens: int) -> None:
        self.batch_tokens = batch_tokens
        self.computed = 0
        """Tokens that have been through the network."""
        self._network = network
        self._linears = FastLinears(network)
        self.costs = CPU_COSTS if network.device.type == "cpu" else GPU_COSTS
        self._feature_layers = feature_layers(network.config)
        self.reset(limit=1)
        # One token shows what a slot costs on each device.
        self.extend(START, NO_TOKENS.plus((0,)))
        self.flush()
        tree_slots, self.decoding_slots = self._affordable_slots()
        self.reset(tree_slots)
        self.computed = 0

    def reset(self, limit: int) -> None:
        """Forget everything, and hold at most `limit` tokens from now on, unless one request needs more."""
        self.tree = PrefixTree(limit)
        self.queued = 0
        self._queue: deque[TokenRun] = deque()
        self._store = SlotStore()

    def extend(self, trail: Trail, tokens: Tokens) -> Trail:
        """Give the trail of `tokens` after `trail`, queueing those that are not held."""
        longer, new = self.tree.extend(trail, tokens)
        if new:
            self._queue.append(TokenRun(tokens.ids[-new:], longer))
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
        return self._read(_STATES, slots).transpose(0, 1)

    def keys(self, slots: np.ndarray) -> Iterator[tuple[int | str, torch.Tensor]]:
        """Copy out each layer's keys and values."""
        return ((layer, self._read(layer, slots)) for layer in self._store.tensors if layer != _STATES)

    def logits(self, slots: np.ndarray) -> torch.Tensor:
        """Give float32 logits for the token after each slot."""
        return self._head(self.states(slots)[:, -1])

    def decode(self, step: Pass) -> torch.Tensor:
        """Give the logits of a pass whose keys are held outside the tree."""
        self.computed += len(step.ids)
        return self._head(self._call(step).last_hidden_state[0])

    def _read(self, name: int | str, slots: np.ndarray) -> torch.Tensor:
        held = self._store.tensors[name]
        return gather(held, torch.from_numpy(slots).to(held.device))

    def _head(self, states: torch.Tensor) -> torch.Tensor:
        with self._linears.applied():
            logits = self._network.get_output_embeddings()(states).float()
        return logits.div_(logit_divisor(self._network.config))

    def _forward(self, runs: Sequence[TokenRun]) -> None:
        # Growing by steps would copy the store each time, and main memory costs nothing until it is written.
        self._store.size = max(self._store.size, self.tree.extent, self.tree.limit)
        tree_pass = TreePass(runs, self._store, self.costs)
        output = self._call(tree_pass, output_hidden_states=self._feature_layers)
        last = output.last_hidden_state[0]
        earlier = [output.hidden_states[layer][0].to(last) for layer in self._feature_layers[:-1]]
        self._store.write(_STATES, torch.from_numpy(tree_pass.slots).to(last.device), torch.stack([*earlier, last]))

    def _call(self, tree_pass: Pass, **options: Any) -> Any:
        decoder, device = self._network.get_decoder(), self._network.device
        with sdpa_kernel(_KERNELS), self._linears.applied():
            output = decoder(
                input_ids=torch.from_numpy(tree_pass.ids)[None].to(device),
                position_ids=torch.from_numpy(tree_pass.positions)[None].to(device),
                # Any four-dimensional mask stops transformers from building one; the pass has its own.
                attention_mask=torch.zeros((1, 1, 1, 1), dtype=self._network.dtype, device=device),
                use_cache=False,
                tree_pass=tree_pass,
                **options,
            )
        if tree_pass.layers_served != decoder.config.num_hidden_layers:
            raise RuntimeError("This version of transformers did not pass the tree mask to every attention layer.")
        return output

    def _affordable_slots(self) -> tuple[int, int]:
        """Divide the free memory between the tree and the samples being decoded."""
        slot_bytes: Counter[torch.device] = Counter()
        for tensor in self._store.tensors.values():
            slot_bytes[tensor.device] += tensor[:, 0].nbytes
        free = min(free_bytes(device) // size for device, size in slot_bytes.items())
        tree = int(_TREE_SHARE * free)
        if size := slot_bytes[torch.device("cpu")]:
            # The tree outlasts a call and main memory is shared, so it stays in proportion to the model.
            tree = min(tree, max(_CPU_CACHE_BYTES, self._network.get_memory_footprint() // 2) // size)
        return tree, int(_DECODING_SHARE * free)
