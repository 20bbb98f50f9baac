"""Ask real models for their honest answers."""

from collections.abc import Sequence

from pydantic import Field

from baremem.pools.pool import Pool, Said
from kairos.agents.prompted import Solo
from kairos.agents.tally import Tags
from kairos.answers.grading import require_code_permission
from kairos.answers.thinking import visible_text
from kairos.errors import KairosError
from kairos.peers.live import ModelPeer
from kairos.peers.models import OtherModels
from kairos.peers.sources import ModelSource
from kairos.records.decision import Step
from kairos.records.questions import Question
from kairos.seeding import seed_for
from kairos.settings import Settings


class AdvisorOptions(Settings):
    name: str | None = Field(
        None,
        pattern=r"^\S[^\n]*$",
        description="What the central model reads. The default, Advisor 1, hides the model.",
    )


def collect(pool: Pool, advisors: Sequence[str], questions: Sequence[Question], store: OtherModels) -> None:
    """Add each advisor's graded answers, saving the pool after each advisor."""
    require_code_permission(questions, store.runtime.may_run)
    parsed = [ModelSource.parse_with(text, AdvisorOptions) for text in advisors]
    sources = {own.name or f"Advisor {number}": source for number, (source, own) in enumerate(parsed, 1)}
    if len(sources) < len(parsed):
        raise KairosError("Two advisors have the same name. Give each its own with name=.")
    for name, source in sources.items():
        pool.admit(name, {"model": source.settings.model} | _given(source.settings) | _given(source.decoding))
    for name, source in sources.items():
        with store.open(source) as reader:
            decisions = ModelPeer(name, Solo(reader), ("answer", seed_for(name))).decide(
                [each.task for each in questions]
            )
        for question, decision in zip(questions, decisions, strict=True):
            text = words_of(decision.steps[0], source.decoding.tags)
            pool.add(question, name, Said.graded(question, text, decision.answer, run_code=store.runtime.may_run))
        if not store.dry:
            pool.save()


def words_of(step: Step, tags: Tags) -> str:
    """What the model said, without its reasoning. Under the score readout, that is the option it chose."""
    if not step.replies:
        return "" if step.answer is None else step.options[int(step.answer)]
    reply = step.replies[step.votes.index(step.answer)]
    return (visible_text(reply.text, tags) or "") if reply.status in ("ok", "truncated") else ""


def _given(settings: Settings) -> dict[str, object]:
    return settings.model_dump(exclude_defaults=True)
