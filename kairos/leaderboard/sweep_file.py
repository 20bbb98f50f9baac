"""A sweep's grid: models by runs, read from one YAML file and checked whole before anything starts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_origin

from pydantic import Field
from pydantic.fields import FieldInfo

from kairos.agents.decoding import Decoding
from kairos.agents.spec import AgentSpec
from kairos.agents.system_prompts import SystemPrompt, Variants
from kairos.core.plan import PERMISSIONS, Plan
from kairos.errors import KairosError, unknown_name
from kairos.models.loading import check_servers
from kairos.models.settings import ModelSettings, Runtime
from kairos.questions.settings import DataSettings
from kairos.registry import registry
from kairos.resources import bundled_yaml
from kairos.settings import Settings
from kairos.storage.yaml_files import read_named

GRIDS = bundled_yaml("eval", "grids")
_FOLDER_NAME = re.compile(r"\w[\w.+-]*")


class SweepRun(Settings):
    protocol: str
    agents: list[str] | None = Field(None, min_length=1)
    """The protocol's own by default."""
    models: list[str] | None = Field(None, min_length=1)
    """All of the grid's by default."""
    settings: dict[str, object] = Field({})


class Grid(Settings):
    format: Literal[1] = 1
    description: str = ""
    settings: dict[str, object] = Field({})
    models: dict[str, dict[str, object] | None] = Field(min_length=1)
    """Each model's own settings. Its name here is its `model`, unless they give one."""
    runs: dict[str, SweepRun] = Field(min_length=1)


@dataclass(frozen=True)
class SweepJob:
    """One model in one run: what a single `kairos run` would do."""

    name: str
    """MODEL/RUN, which is also its folder."""
    plan: Plan
    runtime: Runtime
    agents: tuple[str, ...]
    values: dict[str, object]


def load_grid(name: str) -> Grid:
    content = read_named("grid", name, GRIDS)
    try:
        if not isinstance(content, dict):
            raise KairosError("A grid needs the keys `models` and `runs`; see docs/leaderboard.md.")
        grid = Grid.parse(content)
        _check(grid)
    except KairosError as error:
        raise KairosError(f"{name}: {error}") from None
    return grid


def plan_jobs(
    grid: Grid,
    overrides: Sequence[str] = (),
    models: Sequence[str] = (),
    runs: Sequence[str] = (),
    agents: Sequence[str] = (),
) -> list[SweepJob]:
    """List the jobs, each model's together. `models` and `runs` choose among the grid's; NAME=MODEL also adds one.

    `agents` take the place of every run's. Later wins: the grid's settings, the run's, the model's, then overrides in
    the same order.
    """
    defined = {name: {"model": name, **(own or {})} for name, own in grid.models.items()}
    chosen = [_choose_model(text, defined, grid) for text in models] or list(defined)
    for name in set(runs) - grid.runs.keys():
        raise unknown_name("run", name, grid.runs)
    given = _read_overrides(overrides, grid, [*defined, *grid.runs])
    jobs = []
    for model in dict.fromkeys(chosen):
        for name, run in grid.runs.items():
            if name in (runs or grid.runs) and model in (run.models or defined):
                layers = grid.settings, run.settings, defined[model], given[""], given[name], given[model]
                merged = {key: value for layer in layers for key, value in layer.items()}
                job = _job(f"{model}/{name}", run, merged, agents)
                _check_address(job, model, meant_for_it="base_url" in defined[model] | given[""] | given[model])
                jobs.append(job)
    if not jobs:
        raise KairosError("None of the chosen runs takes any of the chosen models. See each run's `models`.")
    return jobs


def _fields(*runs: SweepRun) -> dict[str, FieldInfo]:
    own = [registry().load("protocols", run.protocol).settings_type for run in runs]
    groups: list[type[Settings]] = [ModelSettings, DataSettings, Decoding, Runtime, *own, Variants]
    return {key: field for group in groups for key, field in group.model_fields.items()}


def _field(grid: Grid, scope: str, key: str) -> FieldInfo:
    """Find a setting, given in the file or with `--set` for one model, one run or (under "") every job."""
    known = _fields(grid.runs[scope]) if scope in grid.runs else _fields(*grid.runs.values())
    if key not in known:
        error = unknown_name("setting", key, known)
        raise KairosError(f"Under '{scope}': {error}") if scope else error
    if key == "model" and (not scope or scope in grid.runs):
        raise KairosError(
            "That would put one model under every name. Set `model` for each entry under `models`, or write "
            "--model NAME=MODEL."
        )
    return known[key]


def _check(grid: Grid) -> None:
    for name in [*grid.models, *grid.runs]:
        _check_name(name)
    for name in grid.models.keys() & grid.runs.keys():
        raise KairosError(f"'{name}' names both a model and a run. Rename one.")
    scopes = {"": grid.settings, **grid.models, **{name: run.settings for name, run in grid.runs.items()}}
    for scope, settings in scopes.items():
        for key in settings or ():
            if key in PERMISSIONS:
                raise KairosError(f"Permission to run code is never taken from a file. Give {key} with --set.")
            _field(grid, scope, key)
    for name in {name for run in grid.runs.values() for name in run.models or ()} - grid.models.keys():
        raise unknown_name("model", name, grid.models)


def _check_name(name: str) -> None:
    if not _FOLDER_NAME.fullmatch(name):
        raise KairosError(
            f"'{name}' cannot name a folder. Use letters, digits, dots and dashes, and give a Hub id or a path as "
            "that entry's `model`."
        )


def _choose_model(text: str, defined: dict[str, dict[str, object]], grid: Grid) -> str:
    name, equals, model = text.partition("=")
    if equals:
        _check_name(name)
        if name in grid.runs:
            raise KairosError(f"'{name}' already names a run. Give the model another name.")
        defined[name] = defined.get(name, {}) | {"model": model}
    elif name not in defined:
        raise KairosError(f"{unknown_name('model', name, defined)} To add one, write --model NAME=MODEL.")
    return name


def _read_overrides(pairs: Sequence[str], grid: Grid, names: list[str]) -> dict[str, dict[str, object]]:
    """File each `key=value` under "", and each `NAME.key=value` under that model or run."""
    given: dict[str, dict[str, object]] = {name: {} for name in ["", *names]}
    for pair in pairs:
        target, equals, value = pair.partition("=")
        if not equals:
            raise KairosError(f"'{pair}' has no value. Write it as key=value or NAME.key=value.")
        scope, _, key = target.rpartition(".")
        key = key.replace("-", "_")
        if scope not in given:
            raise unknown_name("model or run", scope, names)
        field = _field(grid, scope, key)
        if value == "null":
            given[scope][key] = None
        elif get_origin(field.annotation) is list:
            given[scope][key] = [*_listed(given[scope].get(key) or []), value]
        else:
            given[scope][key] = value
    return given


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _job(name: str, run: SweepRun, merged: Mapping[str, object], given: Sequence[str]) -> SweepJob:
    known = _fields(run)
    # A shared setting reaches only the protocols that have it, and null restores the default.
    values = {
        key: _listed(value) if get_origin(known[key].annotation) is list else value
        for key, value in merged.items()
        if key in known and value is not None
    }
    try:
        runtime = Runtime.parse({key: values[key] for key in values.keys() & Runtime.model_fields.keys()})
        others = Runtime.model_fields.keys() | Variants.model_fields.keys()
        plan = Plan.parse(run.protocol, {key: values[key] for key in values.keys() - others})
        agents = tuple(given or run.agents or plan.protocol.default_agents)
        for agent in agents:
            AgentSpec.parse(agent, may_load=bool(given))
        for prompt in Variants.from_flags(values).system_prompt:
            SystemPrompt.parse(prompt)
    except KairosError as error:
        raise KairosError(f"{name}: {error}") from None
    # A grid compares its models on the same questions, so none takes the default of its own alias.
    return SweepJob(name, plan, runtime, agents, {"data": plan.data.data} | values)


def _check_address(job: SweepJob, model: str, *, meant_for_it: bool) -> None:
    """A forgotten `openai:` would load the weights here. A grid's shared address may be for its other models."""
    check_servers(job.plan.model, job.runtime, serve_others=True)
    try:
        check_servers(job.plan.model, job.runtime, serve_others=not meant_for_it or job.plan.protocol.asks_other_models)
    except KairosError:
        raise KairosError(
            f"{job.name}: {job.plan.model.model} would be loaded on this machine, and its base_url ignored. Give the "
            f"server's name for it with --model {model}=openai:NAME, or set base_url only for the served models."
        ) from None
