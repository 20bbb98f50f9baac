"""Turn settings into a panel of peers, asking whichever models that takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ecl.peers import NaturalPanel, Panel, Said, SimulatedPanel
from ecl.rationales import ATTEMPTS, Explains, reasoning_in, write_rationales
from ecl.settings import EclSettings
from kairos.agents.prompted import Solo
from kairos.agents.reader import Reader
from kairos.answers.thinking import visible_text
from kairos.errors import KairosError
from kairos.metrics.failures import count_failures
from kairos.metrics.intervals import proportion
from kairos.records.questions import Question
from kairos.records.trial import Trial
from kairos.runs.answers import AnswerStore
from kairos.runs.sources import ModelSource

_WRITING_TEMPERATURE = 0.7
"""A second draft, or a second peer with the same answer, must not repeat the first."""


def make_peers(
    settings: EclSettings,
    questions: Sequence[Question],
    pool: Sequence[Question],
    store: AnswerStore,
    subject: Reader | None = None,
) -> tuple[Panel, dict[str, Any]]:
    """Return the peers for these current and history questions, and facts about them for the manifest.

    `subject` writes the reasoning when the settings name no writer.
    """
    if settings.preset == "natural":
        return _natural(settings, [*questions, *pool], store)
    panel = SimulatedPanel(settings.peer_count, store.seed)
    if not settings.reasoning:
        return panel, {}
    if settings.writer:
        with store.open(_writing(ModelSource.parse(settings.writer)), temperature=_WRITING_TEMPERATURE) as writer:
            return _with_reasoning(panel, questions, writer, store.dry)
    if subject is None:
        raise KairosError("Peers that give their reasoning need a model to write it. Name one with --writer.")
    writer = subject.but(readout="generate", temperature=_WRITING_TEMPERATURE)
    return _with_reasoning(panel, questions, writer, store.dry)


def _writing(source: ModelSource) -> ModelSource:
    return replace(source, decoding=source.decoding.model_copy(update={"readout": "generate"}))


def _with_reasoning(
    panel: SimulatedPanel, questions: Sequence[Question], writer: Reader, dry: bool
) -> tuple[Panel, dict[str, Any]]:
    rationales, drafts = write_rationales(writer, questions, panel, dry=dry)
    panel = replace(panel, rationales=rationales)
    if not any(map(panel.normal, questions)):
        counts = ", ".join(f"{count} {kind}" for kind, count in drafts.most_common())
        raise KairosError(
            f"In {ATTEMPTS} tries, {writer.model.name} wrote usable reasoning for every peer on no question "
            f"(drafts: {counts}). In a new --out, name a stronger --writer or leave out --reasoning."
        )
    return panel, {"writer": {"model": writer.model.name, "drafts": dict(drafts)}}


def _natural(settings: EclSettings, questions: list[Question], store: AnswerStore) -> tuple[Panel, dict[str, Any]]:
    peers, described = [], []
    for seat, named in enumerate(settings.peer_model):
        source = ModelSource.parse(named)
        trials = store.collect(
            _writing(source) if settings.reasoning else source,
            questions,
            agent=Explains if settings.reasoning else Solo,
            voice=settings.peer_model[:seat].count(named),
        )
        answered = {key: trial for key, trial in trials.items() if trial.decision.answer is not None}
        peers.append({key: _said(trial, source, settings.reasoning) for key, trial in answered.items()})
        described.append(
            {
                "model": source.settings.model,
                "accuracy": proportion((key, bool(trial.correct)) for key, trial in answered.items()),
                "failures": count_failures(trials.values()),
            }
        )
    return NaturalPanel(peers, store.seed), {"natural_peers": described}


def _said(trial: Trial, source: ModelSource, reasoning: bool) -> Said:
    (step,) = trial.decision.steps
    reply = step.replies[step.votes.index(step.answer)].text if reasoning else ""
    return Said(int(step.answer or 0), reasoning_in(visible_text(reply, source.decoding.tags) or ""))
