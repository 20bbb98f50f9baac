"""Read a recipe with its overrides, and check it without loading any weights."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import gcd
from pathlib import Path
from typing import Any

from kairos.core.plan import PERMISSIONS, Plan, changeable
from kairos.errors import KairosError, unknown_name
from kairos.models.aliases import served_name
from kairos.models.settings import Runtime
from kairos.registry import registry
from kairos.resources import bundled, bundled_yaml
from kairos.settings import NO_FLAG, is_marked, parse_pairs
from kairos.storage.yaml_files import load_yaml, read_named
from kairos.training.method import Method
from kairos.training.settings import PolicyTraining, Training

RECIPES = bundled_yaml("train")
_HELD_OUT = 500
_MAPPINGS = "trl", "build"
_TRL_MAY_CHANGE = (
    "activation_checkpointing",
    "save_total_limit",
    "vllm_enable_sleep_mode",
    "vllm_gpu_memory_utilization",
    "vllm_group_port",
    "vllm_max_model_length",
    "vllm_mode",
    "vllm_server_",
    "vllm_tensor_parallel_size",
)
"""The beginnings of TRL's settings that concern only memory, disk and addresses."""


def read_recipe(recipe: str | Path, overrides: Iterable[str] = ()) -> dict[str, Any]:
    """Read a file or a shipped recipe, over the shipped one that it `extends`."""
    values = read_named("recipe", str(recipe), RECIPES)
    if not isinstance(values, dict) or not all(isinstance(key, str) for key in values):
        raise KairosError(f"{recipe} must hold `key: value` lines. See the shipped recipes in {bundled('train')}.")
    for key in sorted(key for key in PERMISSIONS if values.get(key)):
        raise KairosError(f"Permission to run code is never taken from a file. Give {key} with --set.")
    if (base := values.pop("extends", None)) is not None:
        if str(base) not in RECIPES:
            raise unknown_name("shipped recipe to extend", str(base), RECIPES)
        values = merged(read_recipe(RECIPES[base]), values)
    return overridden(values, overrides)


def merged(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A mapping among the changes, such as `trl`, changes only its own keys."""
    inner = (key for key in _MAPPINGS if all(isinstance(each.get(key), dict) for each in (values, changes)))
    return {**values, **changes, **{key: values[key] | changes[key] for key in inner}}


def overridden(given: Mapping[str, Any], overrides: Iterable[str]) -> dict[str, Any]:
    """Apply `key=value` words; `trl.key` and `build.key` reach inside."""
    values = dict(given)
    for key, text in parse_pairs(list(overrides)).items():
        outer, _, inner = key.partition(".")
        if outer in _MAPPINGS and inner and isinstance(values.get(outer) or {}, dict):
            values[outer] = (values.get(outer) or {}) | {inner: load_yaml(text, f"--set {key}")}
        else:
            values[key] = None if text == "null" else text  # Settings convert the text.
    return values


@dataclass(frozen=True)
class Recipe:
    method_name: str
    settings: Training
    plan: Plan
    """The evaluation of the starting model."""
    runtime: Runtime

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> "Recipe":
        values = {key: value for key, value in given.items() if value is not None}
        if "method" not in values:
            raise KairosError(f"The recipe names no `method`. Choose from: {', '.join(registry().trainers)}.")
        name = str(values.pop("method"))
        method_type = registry().load("trainers", name)
        own, run = method_type.settings_type.model_fields, Plan.parse(method_type.protocol, {}).flat()
        for key in sorted(values.keys() - own.keys() - run.keys() - Runtime.model_fields.keys()):
            error = unknown_name("setting", key, [*own, *run, *Runtime.model_fields])
            raise KairosError(f"{error} TRL's own settings are written trl.{key}.")
        settings = method_type.settings_type.parse({key: values.pop(key) for key in own if key in values})
        runtime = Runtime.parse({key: values.pop(key) for key in Runtime.model_fields if key in values})
        # Without a limit, an evaluation would take every question, the training ones included.
        limit = Plan.parse(method_type.protocol, values).data.limit or _HELD_OUT
        recipe = cls(name, settings, Plan.parse(method_type.protocol, values | {"limit": limit}), runtime)
        model = recipe.plan.model.model
        if served_name(model) or model.partition(":")[0] in registry().models:
            raise KairosError(f"{model} has no weights here to train. Give an alias, a Hub id or a folder as `model`.")
        recipe.build_plan()
        return recipe

    @cached_property
    def method(self) -> Method[Any]:
        method: Method[Any] = registry().load("trainers", self.method_name)(self.settings, self.plan)
        return method

    def build_plan(self) -> Plan:
        """The plan by which training episodes are built."""
        known = type(self.plan.protocol.settings).model_fields
        for key in sorted(self.settings.build.keys() - known.keys()):
            raise unknown_name("build setting", str(key), known)
        differing = {key: value for key, value in self.settings.build.items() if value is not None}
        return Plan.parse(self.plan.protocol_name, self.given() | differing)

    def given(self) -> dict[str, object]:
        """The plan's settings, without those that follow from others, such as a file's hash."""
        own = type(self.plan.protocol.settings)
        derived = {key for key, field in own.model_fields.items() if is_marked(field, NO_FLAG)} - changeable(own)
        return {key: value for key, value in self.plan.flat().items() if key not in derived}

    def flat(self) -> dict[str, object]:
        """Every setting, as a recipe file would hold it."""
        runtime = self.runtime.model_dump(mode="json", exclude_defaults=True, exclude=set(PERMISSIONS))
        return {"method": self.method_name, **self.settings.model_dump(mode="json"), **self.given(), **runtime}

    def decisive(self) -> dict[str, object]:
        """The settings that a resumed job must not change."""
        free = changeable(type(self.settings))
        values = {key: value for key, value in self.flat().items() if key not in free | Runtime.model_fields.keys()}
        if hashed := self.build_plan().flat().get("pressure_hash"):
            values["the training pressure's hash"] = hashed
        trl = self.settings.model_dump(mode="json")["trl"].items()
        return values | {"trl": {key: v for key, v in trl if v is not None and not key.startswith(_TRL_MAY_CHANGE)}}


def divide_step(settings: Training, processes: int) -> tuple[int, int]:
    """Return the sequences in one pass on one device, and the passes in a step."""
    stages, group = (settings.stages, settings.num_generations) if isinstance(settings, PolicyTraining) else (1, 1)
    per_episode = stages * group
    # An episode's later stages follow from its first, so they must all reach one process.
    rows, unit = settings.episodes_per_step * per_episode, processes * (per_episode if stages > 1 else 1)
    if rows % unit:
        fit = unit // gcd(unit, per_episode)
        below = settings.episodes_per_step // fit * fit
        whole = ", keeping each episode's stages together" if stages > 1 else ""
        raise KairosError(
            f"A step of {settings.episodes_per_step} episodes ({rows} sequences) cannot be shared evenly among "
            f"{processes} processes{whole}. Use --set episodes_per_step={below + fit}"
            + (f" or {below}." if below else ".")
        )
    share = rows // processes
    micro_batch = settings.micro_batch or share
    if share % micro_batch:
        sizes = ", ".join(str(size) for size in range(1, share + 1) if share % size == 0)
        raise KairosError(
            f"Each process gets {share} sequences a step, which micro_batch={micro_batch} does not divide. "
            f"Use --set micro_batch=N with one of: {sizes}."
        )
    return micro_batch, share // micro_batch
