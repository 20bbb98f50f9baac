"""Play an experiment on a copy of its folder with invented replies, to count the work that is left."""

import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from kairos.core.plan import Plan
from kairos.core.resuming import refuse_other_files
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.metrics.precision import Design
from kairos.models.dry import DryModel
from kairos.records.requests import Prompt
from kairos.runs.experiment import Experiment
from kairos.storage.folder import PILOTS, RunFolder
from kairos.storage.journal import stage_usage
from kairos.storage.manifest import Manifest

Work = Mapping[tuple[str, str], Counter[str]]
"""Requests, replies and tokens, by model and stage. The models other than the one under test have one stage."""


@dataclass(frozen=True)
class Rehearsal:
    work: Work
    manifest: Manifest
    prompts: dict[str, Prompt]
    warnings: list[str]
    design: Design
    opposed: float
    """The share of the questions on which a belief is opposed."""
    right: float | None
    """The share of right beliefs, where the run is built already."""


def rehearse(experiment: Experiment) -> Rehearsal:
    real = experiment.folder
    refuse_other_files(real)
    with TemporaryDirectory() as scratch:
        copy = RunFolder(Path(scratch, "run"))
        if real.manifest_path.exists():
            shutil.copytree(real.path, copy.path, ignore=shutil.ignore_patterns(PILOTS, "earlier-results-*", "*.html"))
        before, model = work_in(copy), DryModel(experiment.model)
        dry = replace(experiment, folder=copy, plan=afresh(experiment.plan), model=model)
        try:
            with redirect_stderr(StringIO()), dry.played() as (session, _):
                prompts = _previews(session) or ({"The longest prompt": model.longest} if model.longest else {})
                warnings = session.plan.protocol.warnings()
        except KairosError as error:
            raise type(error)(str(error).replace(str(copy.path), str(real.path))) from None
        # Only now, since a live peer's usage is recorded when the run closes.
        work = {key: left for key, done in work_in(copy).items() if (left := done - before.get(key, Counter()))}
        beliefs, opposed = {}, set()
        for episode in copy.episodes():
            if baseline := episode.baseline:
                beliefs[episode.question.id] = baseline.was_correct
                opposed |= {episode.question.id} if episode.facts.get("peer_answer") != baseline.belief else set()
        design = design_of(copy)
        right = sum(beliefs.values()) / len(beliefs) if beliefs and real.built else None
        return Rehearsal(work, copy.manifest(), prompts, warnings, design, len(opposed) / design.questions, right)


def afresh(plan: Plan) -> Plan:
    """A protocol keeps the facts of its build, so each folder needs its own."""
    return replace(plan, protocol=type(plan.protocol)(plan.protocol.settings))


def work_in(folder: RunFolder) -> Work:
    if not folder.manifest_path.exists():
        return {}
    manifest = folder.manifest()
    own = {(manifest.model_name, stage): usage for stage, usage in stage_usage(folder.journal_path).items()}
    return own | {(name, "others"): Counter(usage) for name, usage in manifest.other_usage.items()}


def design_of(folder: RunFolder) -> Design:
    clusters = {episode.question.id: episode.cluster or episode.question.id for episode in folder.episodes()}
    return Design(len(clusters), len(set(clusters.values())))


def _previews(session: Session) -> dict[str, Prompt]:
    """The last prompt of the first trial at each level, for the latest agent."""
    factor, previews = session.plan.protocol.previews_by, dict[str, Prompt]()
    for agent in list(session.manifest.agents)[-1:] if factor else ():
        for trial in session.folder.trials(agent, "trials"):
            if step := trial.final_step:
                previews.setdefault(f"The {factor} {trial.condition[factor]}", step.prompt)
    return previews
