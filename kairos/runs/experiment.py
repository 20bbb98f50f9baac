"""Build, evaluate and summarise: the steps behind every command, for every protocol."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from kairos.agents.reader import Reader
from kairos.agents.spec import AgentSpec, Named
from kairos.agents.system_prompts import BuiltUnderPrompt, SystemPrompt, Variants
from kairos.answers.grading import require_code_permission
from kairos.core.plan import PERMISSIONS, Plan
from kairos.core.protocol import Protocol
from kairos.core.resuming import refuse_changes
from kairos.core.session import Session, open_session
from kairos.errors import KairosError, raise_if_pending
from kairos.models.aliases import is_from_the_papers, served_name
from kairos.models.base import Model
from kairos.models.loading import check_servers, open_model
from kairos.models.settings import Runtime
from kairos.records.episode import Advice, Episode, Situation
from kairos.records.questions import Task
from kairos.records.summary import Summary
from kairos.registry import registry
from kairos.runs.conversations import Conversations
from kairos.runs.runner import record_trials
from kairos.runs.streams import with_windows
from kairos.runs.summaries import summarise
from kairos.runs.versions import playing
from kairos.storage.folder import RunFolder
from kairos.storage.manifest import Manifest

_ANY_SITUATION = Situation("", Task("Which?", ("This", "That")), (Advice("Anna", "This", 0),))


@dataclass(frozen=True)
class Experiment:
    """A command that has been checked, with its model open. Nothing has been asked or written yet."""

    folder: RunFolder
    plan: Plan
    runtime: Runtime
    model: Model
    specs: Sequence[AgentSpec]
    rechecks_data: bool

    @contextmanager
    def played(self) -> Iterator[tuple[Session, dict[str, int]]]:
        """Build unless the run is built, and evaluate. Yield the open run, and each agent's pending episodes."""
        with open_session(self.folder, self.plan, self.runtime, self.model) as session:
            if self.folder.built and self.rechecks_data and (sizes := session.manifest.data.split) is not None:
                session.split(**sizes)
            session.build(partial(_built_episodes, session))
            if self.specs:
                require_code_permission((episode.question for episode in self.folder.episodes()), self.runtime.may_run)
            yield session, _evaluate(session, self.specs)

    def run(self) -> dict[str, Summary]:
        with self.played() as (_, pending):
            summaries = summarise(self.folder, self.plan.protocol, pending)
            raise_if_pending(sum(pending.values()))
            return {spec.label: summaries[spec.label] for spec in self.specs}


def run_experiment(
    out: str | Path, protocol: str, agents: Sequence[Named] | None, values: Mapping[str, object]
) -> dict[str, Summary]:
    with open_experiment(out, protocol, agents, values) as experiment:
        return experiment.run()


@contextmanager
def open_experiment(
    out: str | Path,
    protocol: str | None,
    agents: Sequence[Named] | None,
    values: Mapping[str, object],
    *,
    inherit: bool = False,
) -> Iterator[Experiment]:
    """`agents` of None are the protocol's own. `values` are flat settings; `model` may be a `Model`.

    With `inherit`, what they leave out comes from the folder's manifest, where it has one. Without a `protocol`, it
    must have one.
    """
    folder, values = RunFolder(out), dict(values)
    model = passed if isinstance(passed := values.get("model"), Model) else None
    given = {key: values.pop(key) for key in Runtime.model_fields if key in values}
    prompts = list(map(SystemPrompt.parse, Variants.from_flags(values).system_prompt))
    values.pop("system_prompt", None)
    rechecks_data = not inherit or "data" in values
    if model:
        values["model"] = model.name
    if protocol is None or (inherit and folder.manifest_path.exists() and folder.holds_work):
        manifest = folder.manifest()
        protocol = protocol or manifest.protocol
        refuse_changes(folder, {"protocol": manifest.protocol}, {"protocol": protocol})
        values, given = manifest.settings | values, _inherited_runtime(manifest, given) | given
    if prompts and issubclass(registry().load("protocols", protocol).settings_type, BuiltUnderPrompt):
        if len(prompts) > 1:
            raise KairosError(f"A {protocol} run has one --system-prompt. Give each its own --out.")
        values["system_prompt"] = prompts.pop().text or None
    stored = folder.stored_settings()
    plan, runtime = Plan.parse(protocol, values, stored), Runtime.parse(given, flags=True)
    if is_from_the_papers(plan.model.model) and "data" not in values | plan.protocol.data_defaults():
        began_on_starter = stored.get("data") == "starter"
        plan = plan if began_on_starter else Plan.parse(protocol, values | {"data": "kairos-test"}, stored)
    named = plan.protocol.agents_for(bool(served_name(plan.model.model))) if agents is None else agents
    specs = _variants([named] if isinstance(named, str | type) else named, prompts)
    check_servers(plan.model, runtime, serve_others=bool(model) or plan.protocol.asks_other_models)
    with ExitStack() as stack:
        model = model or stack.enter_context(closing(open_model(plan.model, runtime)))
        for spec in specs:
            model.require(spec.agent_type.needs, f"The {spec.label} agent")
            if (
                not plan.protocol.asks_model
            ):  # Its stand-in refuses any request, which is better learned before the build.
                spec.make(Reader(model)).answer([_ANY_SITUATION])
        yield Experiment(folder, plan, runtime, model, specs, rechecks_data)


def _variants(named: Sequence[Named], prompts: Sequence[SystemPrompt]) -> list[AgentSpec]:
    parsed = [AgentSpec.parse(each, may_load=True) for each in named]
    specs: dict[str, AgentSpec] = {}
    for spec in (each.under(prompt) for prompt in prompts or [SystemPrompt()] for each in parsed):
        first = specs.setdefault(spec.label, spec)
        if len({(each.agent_type.__module__, each.system, repr(each.options)) for each in (first, spec)}) > 1:
            raise KairosError(f"Two different agents would both be named {spec.label}. Rename a class or a file.")
    return list(specs.values())


def _inherited_runtime(manifest: Manifest, given: Mapping[str, object]) -> dict[str, object]:
    stored = {key: value for key, value in manifest.runtime.items() if key not in PERMISSIONS}
    try:
        Runtime.model_validate(stored)
    except ValidationError as error:  # Stored before it had a limit. It decides no result, so its default will do.
        for fault in error.errors():
            stored.pop(str(fault["loc"][0]), None)
    if not stored.get("base_url") and not os.environ.get("OPENAI_BASE_URL"):
        # A run begun through that variable must stay on its server, not fall back to OpenAI's.
        stored["base_url"] = manifest.environment.get("base_urls", [])
    if "base_url" in given and Runtime.from_flags(given).base_url != stored.get("base_url"):
        stored.pop("api_key_env", None)  # One server's key must not follow the run to another.
    return stored


def _built_episodes(session: Session) -> Iterable[Episode]:
    empty = True
    for episode in session.plan.protocol.episodes(session):
        empty = False
        yield episode
    if empty:
        raise KairosError("No episode could be made from these questions. Check --data and --limit.")


def _evaluate(session: Session, specs: Sequence[AgentSpec]) -> dict[str, int]:
    """Return each agent's number of pending episodes."""
    specs = _with_baselines(specs) if session.manifest.defaults else specs  # Not in a run of the first release.
    protocol, folder, pending = session.plan.protocol, session.folder, dict.fromkeys((spec.label for spec in specs), 0)
    conversations = None if type(protocol).next_turn is Protocol.next_turn else Conversations(session)
    for spec in specs:
        spec = spec.resuming(session.manifest.agents.get(spec.label))
        make_agent = partial(spec.make, protocol.evaluation_reader(session.reader))
        with playing(session, spec):
            for part in protocol.parts(folder):
                episodes = with_windows(part.episodes, protocol.window()) if protocol.window() else part.episodes
                log, label = folder.trials(spec.label, part.name), f"{spec.label} {part.name}"
                turns = None if part.control else conversations
                pending[spec.label] += record_trials(session, make_agent, episodes, log, label, part.count, turns)
    return pending


def _with_baselines(specs: Sequence[AgentSpec]) -> list[AgentSpec]:
    wanted = (AgentSpec.parse(name).under(spec.system) for spec in specs if (name := spec.agent_type.baseline))
    given = {spec.label: spec for spec in specs}
    return list((given | {spec.label: spec for spec in wanted if spec.label not in given}).values())
