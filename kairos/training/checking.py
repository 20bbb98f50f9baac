"""Say whether a recipe fits its hardware, and which settings would."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import psutil
import torch
from transformers import AutoConfig

from kairos.core.blocks import Alert, Block, Row, Table, Verdict
from kairos.errors import KairosError
from kairos.models.local.hardware import choose_devices
from kairos.models.local.source import explained, resolve_model
from kairos.reports.wording import in_a_list
from kairos.resources import bundled
from kairos.storage.yaml_files import load_yaml
from kairos.training.config import check_config
from kairos.training.memory import BY_LENGTH, GB, Demand, Hardware, Shape
from kairos.training.recipe import Recipe, divide_step, overridden
from kairos.training.sharding import is_offloaded

_REMEDIES = (
    "trl.vllm_gpu_memory_utilization=null",
    "trl.vllm_enable_sleep_mode=true",
    "micro_batch=1",
    "trl.activation_checkpointing=true",
    "lora_rank=16",
)
"""Those that change what is learned come last."""


def check(values: Mapping[str, object], processes: int, out: Path) -> Iterator[Block]:
    """Check a recipe on a machine that need not be the one that trains. What does not fit ends in an error."""
    recipe = Recipe.parse(values)
    model, trust = recipe.plan.model, recipe.runtime.trust_remote_code
    if sizes := load_yaml(bundled("data", "architectures.yaml").read_bytes()).get(model.model.lower()):
        config, readout = AutoConfig.for_model(**sizes), "generate"
    else:
        source = resolve_model(model.model, model.revision, trust_remote_code=trust)
        config, readout = source.load_config(), source.readout
    recipe = Recipe.parse({**values, "readout": recipe.plan.decoding.readout or readout})
    micro_batch, passes = divide_step(recipe.settings, processes)
    check_config(recipe)
    with explained(model.model):
        shape = Shape.of(config, trust_remote_code=trust)
    stated = recipe.settings.gpu_memory
    hardware = Hardware(stated * GB, True, processes) if stated else this_hardware(recipe, processes)
    demand = Demand(recipe, shape, hardware)
    if processes > 1 and hardware.is_gpu and not demand.fits():
        demand = Demand(recipe, shape, replace(hardware, sharded=True))
    yield _table(demand)
    if demand.disk > (free := _free_disk(out)):
        yield Alert(_disk_advice(demand, free, out))
    if not demand.fits():
        raise _does_not_fit(recipe, shape, demand)
    launch = " with train/accelerate/" + ("fsdp.yaml" if demand.hardware.sharded else "ddp.yaml")
    yield Verdict(
        f"The recipe is valid, and fits {_device(hardware)}{launch * (processes > 1 and hardware.is_gpu)}. "
        f"Each step, each process makes {passes} pass(es) of {micro_batch} sequences."
    )


def require_room(recipe: Recipe, shape: Shape, hardware: Hardware, checkpoints: Path) -> Demand:
    """Before the build, refuse a job that could not fit however short its sequences turn out."""
    demand = Demand(recipe, shape, hardware)
    # The estimate knows nothing of offloading or of loading in another form, so it must not stand in their way.
    if not (demand.fits(BY_LENGTH) or is_offloaded() or recipe.settings.trl.get("model_init_kwargs")):
        raise _does_not_fit(recipe, shape, demand)
    written = sum(path.stat().st_size for path in checkpoints.rglob("*") if path.is_file())
    if demand.disk > (free := _free_disk(checkpoints) + written):
        raise KairosError(_disk_advice(demand, free, checkpoints.parent))
    return demand


def this_hardware(recipe: Recipe, processes: int, *, sharded: bool = False) -> Hardware:
    device = choose_devices(recipe.runtime.device)[0]
    if device.type == "cuda":
        return Hardware(torch.cuda.get_device_properties(device).total_memory, True, processes, sharded)
    return Hardware(psutil.virtual_memory().total / processes, False, processes, sharded)


def _device(hardware: Hardware) -> str:
    size = f"{hardware.capacity / GB:,.0f} GB"
    if not hardware.is_gpu:
        return f"the {size} of main memory that a process has here (for a GPU, use --set gpu_memory=GB)"
    return f"one {size} GPU" if hardware.processes == 1 else f"{hardware.processes} GPUs of {size}"


def _table(demand: Demand) -> Table:
    phases = {"throughout": demand.held, "in the update": demand.update, "while sampling": demand.sampling}
    rows: list[Row] = [
        [name, when, f"{size / GB:,.1f}"] for when, parts in phases.items() for name, size in parts.items() if size
    ]
    rows += ["peak", "", f"{demand.peak() / GB:,.1f}"], ["disk", "for checkpoints", f"{demand.disk / GB:,.1f}"]
    title = f"Estimated memory on each device, for sequences of {demand.tokens:,} tokens"
    return Table(title, ["Part", "Needed", "GB"], rows, in_terminal=True)


def _free_disk(path: Path) -> int:
    return shutil.disk_usage(next(each for each in (path, *path.absolute().parents) if each.exists())).free


def _disk_advice(demand: Demand, free: float, out: Path) -> str:
    return (
        f"Checkpoints need {demand.disk / GB:,.0f} GB of disk, and {out} has {free / GB:,.0f} GB free. "
        "Give --out a larger disk, or use --set trl.save_total_limit=1 or --set lora_rank=16."
    )


def _does_not_fit(recipe: Recipe, shape: Shape, demand: Demand) -> KairosError:
    hardware = demand.hardware
    if demand.peak() > hardware.capacity:
        parts = demand.held | max(demand.update, demand.sampling, key=lambda phase: sum(phase.values()))
        largest = sorted(parts.items(), key=lambda part: -part[1])[:3]
        cause = (
            f"The job needs {demand.peak() / GB:,.0f} GB on each device, and does not fit {_device(hardware)}. "
            f"The largest parts are {in_a_list([f'{name} ({size / GB:,.0f} GB)' for name, size in largest])}."
        )
    else:
        cause = f"vLLM gets {demand.vllm_share:.0%} of a GPU, and needs {demand.vllm_least:.0%} for this model."
    ways = [*filter(None, [_fewest_changes(recipe, shape, hardware), _fewest_gpus(recipe, shape, hardware)])]
    advice = f"It fits with {' or '.join(ways)}." if ways else "Choose a smaller model, or shorter sequences."
    return KairosError(f"{cause} {advice}")


def _fewest_changes(recipe: Recipe, shape: Shape, hardware: Hardware) -> str:
    options = [*_REMEDIES[: -1 if recipe.settings.lora_rank else None]]
    tries = (words for count in range(1, len(options) + 1) for words in combinations(options, count))
    for words in sorted(tries, key=lambda words: _REMEDIES[-1] in words):
        if _fits(Recipe.parse(overridden(recipe.flat(), words)), shape, hardware):
            return " ".join(f"--set {word}" for word in words)
    return ""


def _fewest_gpus(recipe: Recipe, shape: Shape, hardware: Hardware) -> str:
    for count in (2, 4, 8, 16, 32, 64) if hardware.is_gpu else ():
        if count >= hardware.processes and _fits(recipe, shape, replace(hardware, processes=count, sharded=True)):
            return f"{count} such GPUs and train/accelerate/fsdp.yaml"
    return ""


def _fits(recipe: Recipe, shape: Shape, hardware: Hardware) -> bool:
    try:
        return Demand(recipe, shape, hardware).fits()
    except KairosError:  # The step cannot be divided so, or the method has no such setting.
        return False
