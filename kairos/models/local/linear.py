"""Run a CPU's float32 linear layers through oneDNN wherever it is faster than torch's default kernel."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch.nn.functional import linear

_MOST_ROWS = {"AVX2": 128, "AVX512": sys.maxsize}
"""The default kernel is slow on the few rows of a decoding step, and on AMD's AVX-512 cores on any number."""


def onednn_suits(weight: torch.Tensor) -> bool:
    return (
        weight.device.type == "cpu"
        and weight.dtype == torch.float32
        and torch.backends.cpu.get_cpu_capability() in _MOST_ROWS
        and torch.backends.mkldnn.is_available()
        and torch.backends.mkldnn.enabled
    )


def onednn_linear(rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    return linear(rows.to_mkldnn(), weight, bias).to_dense()


def _faster_linear(layer: torch.nn.Linear, most_rows: int, rows: torch.Tensor) -> torch.Tensor:
    kernel = onednn_linear if rows.shape[:-1].numel() <= most_rows else linear
    return kernel(rows, layer.weight, layer.bias)


class FastLinears:
    """The kernel has no gradient, so the layers use it only for a pass, and are stock layers for everyone else."""

    def __init__(self, network: Any) -> None:
        self._forwards = [
            (layer, partial(_faster_linear, layer, _MOST_ROWS[torch.backends.cpu.get_cpu_capability()]))
            for layer in network.modules()
            if type(layer) is torch.nn.Linear and "forward" not in vars(layer) and onednn_suits(layer.weight)
        ]

    @contextmanager
    def applied(self) -> Iterator[None]:
        for layer, forward in self._forwards:
            vars(layer)["forward"] = forward
        try:
            yield
        finally:
            for layer, _ in self._forwards:
                del vars(layer)["forward"]
