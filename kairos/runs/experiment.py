"""Build, evaluate and summarise: the steps behind every command, for every protocol."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from kairos.agents.base import Agent
from kairos.agents.spec import AgentSpec
from kairos.answers.grading import require_code_permission
from kairos.core.plan import PERMISSIONS, Plan
from kairos.core.protocol import Protocol
from kairos.core.resuming import open_manifest, refuse_changes
from kairos.core.session import Session, open_session
from kairos.errors import KairosError, raise_if_pending
from kairos.models.aliases import is_from_the_papers, served_name
from kairos.models.base import Model
from kairos.models.dry import DryModel
from kairos.models.loading import check_servers, open_model
from kairos.models.settings import Runtime
from kairos.records.episode import Episode
from kairos.records.requests import Prompt
from kairos.records.summary import Summary
from kairos.runs.conversations import Conversations
from kairos.runs.runner import record_trials
from kairos.runs.streams import with_windows
from kairos.runs.summaries import summarise
from kairos.storage.folder import RunFolder
from kairos.storage.integrity import require_whole_build
from kairos.storage.manifest import Manifest

Agents = Sequence[str | type[Agent]]


def run_experiment(
    out: str | Path,
    protocol: str | None,
    agents: Agents | None,
    values: Mapping[str, object],
    *,
    inherit: bool = False,
    dry_run: bool = False,
) -> dict[str, Summary]:
    """Build the run in `out` unless it is built, then evaluate `agents` (None: the protocol's own).

    `values` are flat settings; `model` may be a `Model`. With `inherit`, what they leave out comes from the
    folder's manifest, where it has one. Without a `protocol`, it must have one.
    """
    folder, values = RunFolder(out), dict(values)
    model = passed if isinstance(passed := values.get("model"), Model) else None
    given = {key: values.pop(key) for key in Runtime.model_fields if key in values}
    recheck_data = not inherit or "data" in values
    if model:
        values["model"] = model.name
    if protocol is None or (inherit and folder.manifest_path.exists() and folder.holds_work):
        manifest = folder.manifest()
        protocol = protocol or manifest.protocol
        refuse_changes(folder, {"protocol": manifest.protocol}, {"protocol": protocol})
        values, given = manifest.settings | values, _inherited_runtime(manifest, given) | given
    stored = folder.stored_settings()
    plan, runtime = Plan.parse(protocol, values, stored), Runtime.parse(given, flags=True)
    if is_from_the_papers(plan.model.model) and "data" not in values | plan.protocol.data_defaults():
        began_on_starter = stored.get("data") == "starter"
        plan = plan if began_on_starter else Plan.parse(protocol, values | {"data": "kairos-test"}, stored)
    named = plan.protocol.agents_for(bool(served_name(plan.model.model))) if agents is None else agents
    named = [named] if isinstance(named, str | type) else named
    specs = list({spec.label: spec for spec in map(AgentSpec.parse, named)}.values())
    check_servers(plan.model, runtime, serve_others=bool(model) or plan.protocol.asks_other_models)
    with ExitStack() as stack:
        model = model or stack.enter_context(closing(open_model(plan.model, runtime)))
        for spec in specs:
            model.require(spec.agent_type.needs, f"The {spec.label} agent")
        if dry_run:
            _rehearse(folder, plan, runtime, DryModel(model), specs)
            return {}
        with open_session(folder, plan, runtime, model) as session:
            if folder.built and recheck_data and (sizes := session.manifest.data.split) is not None:
                session.split(**sizes)
            session.build(partial(_built_episodes, session))
            if specs:
                require_code_permission((episode.question for episode in folder.episodes()), runtime.may_run)
            pending = _evaluate(session, specs)
            summaries = summarise(folder, plan.protocol, pending)
            raise_if_pending(sum(pending.values()))
            return {spec.label: summaries[spec.label] for spec in specs}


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
        options = spec.options.model_dump(mode="json")
        refuse_changes(folder, session.manifest.agents.setdefault(spec.label, options), options)
        make_agent = partial(spec.make, protocol.evaluation_reader(session.reader))
        for part in protocol.parts(folder):
            episodes = with_windows(part.episodes, protocol.window()) if protocol.window() else part.episodes
            log, label = folder.trials(spec.label, part.name), f"{spec.label} {part.name}"
            turns = None if part.control else conversations
            pending[spec.label] += record_trials(session, make_agent, episodes, log, label, part.count, turns)
    return pending


def _with_baselines(specs: Sequence[AgentSpec]) -> list[AgentSpec]:
    wanted = dict.fromkeys(spec.agent_type.baseline for spec in specs)
    return [*specs, *(AgentSpec.parse(name) for name in wanted if name and name not in {s.label for s in specs})]


def _rehearse(real: RunFolder, plan: Plan, runtime: Runtime, model: DryModel, specs: list[AgentSpec]) -> None:
    plan = plan.resuming(real.stored_settings())
    with TemporaryDirectory() as scratch, open_session(RunFolder(scratch), plan, runtime, model) as session:
        if real.manifest_path.exists():
            open_manifest(real, session.plan, model)  # Or another run's episodes would be counted as this one's.
        if real.built:
            require_whole_build(real)
            session.manifest.build |= real.manifest().build
        session.folder.write_episodes(real.episodes() if real.built else _built_episodes(session))
        session.save()
        _evaluate(session, specs)
        previews = _previews(session, specs[0].label) if specs and plan.protocol.previews_by else {}
    print(model.describe(previews))


def _previews(session: Session, agent: str) -> dict[str, Prompt]:
    """The last prompt of the first trial at each level."""
    factor, previews = session.plan.protocol.previews_by, dict[str, Prompt]()
    for trial in session.folder.trials(agent, "trials"):
        if step := trial.final_step:
            previews.setdefault(f"The {factor} {trial.condition[factor]}", step.prompt)
    return previews
