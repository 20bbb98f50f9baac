"""Keep whole copies of the weights off the hosts and the GPUs under FSDP."""

import os
from typing import Any

from accelerate.utils import fsdp2_prepare_model
from transformers.distributed import is_fsdp_enabled


def is_sharded() -> bool:
    return any(os.environ.get(f"ACCELERATE_USE_{name}", "").lower() == "true" for name in ("FSDP", "DEEPSPEED"))


def is_offloaded() -> bool:
    """Whether the launcher has FSDP or DeepSpeed keep weights or the optimiser off the GPU."""
    names = "FSDP_OFFLOAD_PARAMS", *(f"ACCELERATE_DEEPSPEED_OFFLOAD_{each}_DEVICE" for each in ("PARAM", "OPTIMIZER"))
    has_own_file = "ACCELERATE_DEEPSPEED_CONFIG_FILE" in os.environ  # It may ask for that.
    return has_own_file or any(os.environ.get(name, "").lower() in ("true", "cpu", "nvme") for name in names)


def loading_options() -> dict[str, object]:
    """FSDP sends every process its shards from the first, so only one process on a host needs real weights."""
    if not (is_fsdp_enabled() and os.environ.get("FSDP_VERSION") == "2"):
        return {"device_map": None}
    # The Hub's kernels cannot be chosen for empty weights, and all processes must run the same code.
    return {"device_map": None if os.environ.get("LOCAL_RANK", "0") == "0" else "meta", "use_kernels": False}


class ShardedReference:
    """Shards a trainer's reference model layer by layer, as its policy is.

    TRL would make it one unit, which every pass gathers whole, and would send it no weights.
    """

    accelerator: Any

    @property
    def ref_model(self) -> Any:
        return self._reference

    @ref_model.setter
    def ref_model(self, model: Any) -> None:
        sharded = model is not None and self.accelerator.is_fsdp2
        self._reference = fsdp2_prepare_model(self.accelerator, model) if sharded else model
