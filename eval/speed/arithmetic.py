"""The least time the work could take: the arithmetic of its distinct prefixes, at this machine's matrix rate."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from harness import timed

from kairos.models.local.linear import onednn_linear, onednn_suits
from kairos.models.local.tokens import Branches, common_length


def count_work(jobs: Sequence[Branches]) -> dict[str, int]:
    """Count without the backend's own tree: in sorted order, a sequence adds what it does not share with the last."""
    fed = sorted({job.prompt.ids[: job.shared] + ids[:-1] for job in jobs for ids in job.continuations})
    new = [range(common_length(before, ids), len(ids)) for before, ids in zip([(), *fed], fed, strict=False)]
    read = {
        job.prompt.ids[: job.shared] + ids[:at] for job in jobs for ids in job.continuations for at in range(len(ids))
    }
    return {
        "prompt_tokens": sum(len(job.prompt) for job in jobs),
        "distinct_tokens": sum(map(len, new)),
        "attention_pairs": sum(position + 1 for positions in new for position in positions),
        "logit_rows": len(read),
    }


def least_seconds(network: Any, work: dict[str, int]) -> dict[str, float]:
    """For a dense model with full attention, at the best rate of any kernel that the backend uses."""
    config = network.config
    weights = [module.weight for module in network.base_model.modules() if isinstance(module, torch.nn.Linear)]
    linear = 2 * work["distinct_tokens"] * sum(weight.numel() for weight in weights)
    linear += 2 * work["logit_rows"] * network.get_output_embeddings().weight.numel()
    width = config.num_attention_heads * getattr(config, "head_dim", config.hidden_size // config.num_attention_heads)
    attention = 4 * work["attention_pairs"] * width * config.num_hidden_layers
    rate = matrix_rate(network)
    return {"gflops": rate / 1e9, "seconds": (linear + attention) / rate}


def matrix_rate(network: Any) -> float:
    """The best rate of any kernel that the backend uses, on a square matrix and on the network's largest."""
    weights = [module.weight for module in network.base_model.modules() if isinstance(module, torch.nn.Linear)]
    kernels = [torch.nn.functional.linear, *[onednn_linear] * onednn_suits(weights[0])]
    shapes = torch.randn(2048, 2048).to(weights[0]), max(weights, key=torch.numel)
    return max(_matrix_rate(kernel, weight) for kernel in kernels for weight in shapes)


def _matrix_rate(kernel: Callable[[torch.Tensor, torch.Tensor], torch.Tensor], weight: torch.Tensor) -> float:
    """The best of several tries, in operations a second."""
    rows = torch.randn(2048, weight.shape[1]).to(weight)
    seconds = min(timed(lambda: float(kernel(rows, weight)[0, 0]))[0] for _ in range(5))
    return 2 * len(rows) * weight.numel() / seconds
