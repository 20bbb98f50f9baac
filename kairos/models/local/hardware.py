"""Choose the device and precision, and measure the memory there."""

import os
import re
from pathlib import Path

import psutil
import torch

from kairos.errors import KairosError
from kairos.processes import process_count

_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def choose_devices(name: str) -> list[torch.device]:
    """List the devices that the weights may use. Under a launcher each process takes one GPU."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise KairosError(f"--device cannot be '{name}'. Choose from: auto, cpu, mps, cuda, cuda:N.")
    gpus = [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    if name == "auto" and not gpus:
        name = "mps" if torch.backends.mps.is_available() else "cpu"
    if name == "cpu" or (name == "mps" and torch.backends.mps.is_available()):
        return [torch.device(name)]
    if name in ("auto", "cuda") and gpus:
        if process_count() > 1:
            return [gpus[int(os.environ.get("LOCAL_RANK", "0")) % len(gpus)]]
        return gpus if name == "auto" else gpus[:1]
    if torch.device(name) in gpus:
        return [torch.device(name)]
    raise KairosError(f"--device {name} is not available: torch sees {len(gpus)} CUDA devices. Use --device auto.")


def choose_dtype(name: str, device: torch.device) -> torch.dtype:
    if name != "auto":
        return getattr(torch, name)
    if device.type == "cpu":
        return getattr(torch, cpu_dtype())
    if device.type == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.float16
    return torch.bfloat16


def cpu_dtype() -> str:
    """Emulated bfloat16 is several times slower than float32. On x86, torch's kernels for it need AVX-512."""
    has = torch.cpu.get_capabilities()
    on_x86 = (has.get("avx512_bf16") or has.get("amx_bf16")) and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return "bfloat16" if on_x86 or has.get("bf16") else "float32"


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        held_idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return int(torch.cuda.mem_get_info(device)[0] + held_idle)
    if device.type == "mps":
        return int(torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory())
    stated = [path.read_text().strip() for path in _CONTAINER_LIMITS if path.is_file()]
    used = psutil.Process().memory_info().rss
    return int(min([psutil.virtual_memory().available, *(int(limit) - used for limit in stated if limit.isdigit())]))


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and bool(re.search("out of memory|can't allocate memory", str(error)))
