"""Turn settings into a panel of peers, asking whichever models that takes."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from ecl.peers import Panel, natural_panel, simulated_advice, simulated_panel
from ecl.rationales import Explains, write_rationales
from ecl.settings import EclSettings
from kairos.agents.prompted import Solo
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.metrics.failures import count_failures
from kairos.metrics.intervals import proportion
from kairos.peers.arguments import ATTEMPTS, reasoning_in
from kairos.peers.live import ModelPeer
from kairos.peers.sources import ModelSource
from kairos.records.episode import Advice
from kairos.records.questions import Question

_WRITING_TEMPERATURE = 0.7
"""A second draft, or a second peer with the same answer, must not repeat the first."""


def make_peers(session: Session, questions: Sequence[Question], pool: Sequence[Question]) -> Panel:
    """Return the peers for these current and history questions, and note facts about them in the manifest."""
    settings: EclSettings = session.plan.protocol.settings
    if settings.preset == "natural":
        return _natural(session, settings, [*questions, *pool])
    advice = simulated_advice(settings.peer_count, [*questions, *pool], session.seed)
    if not settings.reasoning:
        return simulated_panel(settings.peer_count, advice)
    with (
        session.other_models(settings.answer_store).open(_writing(settings.writer), temperature=_WRITING_TEMPERATURE)
        if settings.writer
        else nullcontext(session.reader.but(readout="generate", temperature=_WRITING_TEMPERATURE))
    ) as writer:
        reasoned, drafts = write_rationales(writer, questions, advice, dry=session.dry)
    panel = simulated_panel(settings.peer_count, advice, reasoned)
    if not panel.normal:
        counts = ", ".join(f"{count} {kind}" for kind, count in drafts.most_common())
        raise KairosError(
            f"In {ATTEMPTS} tries, {writer.model.name} wrote usable reasoning for every peer on no question "
            f"(drafts: {counts}). In a new --out, name a stronger --writer or leave out --reasoning."
        )
    session.manifest.build["writer"] = {"model": writer.model.name, "drafts": dict(drafts)}
    return panel


def _writing(model: str) -> ModelSource:
    source = ModelSource.parse(model)
    return replace(source, decoding=source.decoding.model_copy(update={"readout": "generate"}))


def _natural(session: Session, settings: EclSettings, questions: list[Question]) -> Panel:
    peers, described, reasoning = [], [], settings.reasoning
    for seat, named in enumerate(settings.peer_model):
        source = _writing(named) if reasoning else ModelSource.parse(named)
        with session.other_models(settings.answer_store).open(source) as reader:
            voice = "answer", settings.peer_model[:seat].count(named)
            peer = ModelPeer(reader.model.name, (Explains if reasoning else Solo)(reader), voice)
            decisions = peer.decide([question.task for question in questions])
        peers.append(
            [
                None
                if each.answer is None
                else Advice("", reasoning_in(reader.said(each.steps[0])) * reasoning, each.answer)
                for each in decisions
            ]
        )
        marks = [
            (q.id, each.answer == q.answer)
            for q, each in zip(questions, decisions, strict=True)
            if each.answer is not None
        ]
        described.append(
            {"model": source.settings.model, "accuracy": proportion(marks), "failures": count_failures(decisions)}
        )
    session.manifest.build["natural_peers"] = described
    return natural_panel(peers, questions, session.seed)
