"""A worker: a model, and what it may look up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from kairos.agents.prompted import Plain
from kairos.errors import KairosError
from kairos.models.settings import ModelSettings
from kairos.peers.sources import ModelSource
from kairos.prompts.rendering import render
from kairos.records.episode import Situation
from kairos.records.requests import Message, Prompt
from kairos.settings import Count, Settings

LEAD = "lead"
"""In place of a model's name, the lead's own model."""


class WorkerOptions(Settings):
    name: str | None = Field(None, min_length=1, description="Its name in the report.")
    search: Literal["none", "task", "corpus"] = Field(
        "none", description="Closed book, or BM25 over the task's own paragraphs, or over those of all the run's tasks."
    )
    top: Count = Field(3, description="Paragraphs retrieved.")
    chars: Count | None = Field(None, description="Each paragraph is cut to this length.")


@dataclass(frozen=True)
class Worker:
    name: str
    source: ModelSource
    options: WorkerOptions

    @classmethod
    def parse(cls, text: str) -> "Worker":
        source, own = ModelSource.parse_with(text, WorkerOptions)
        if source.settings.model == LEAD and (source.reach or source.settings != ModelSettings(model=LEAD)):
            raise KairosError("The worker 'lead' is the lead's model as it is. Name a model to give it such options.")
        if own.search == "none" and own.model_fields_set & {"top", "chars"}:
            raise KairosError("A worker's top and chars need search=task or search=corpus.")
        looks_up = "closed book" if own.search == "none" else f"top {own.top} of {own.search}"
        return cls(own.name or f"{source.settings.model}, {looks_up}", source, own)


def parse_workers(texts: Sequence[str]) -> list[Worker]:
    workers = list(map(Worker.parse, texts))
    names = [worker.name for worker in workers]
    for name in names:
        if names.count(name) > 1:
            raise KairosError(f"Two workers are both called '{name}'. Add name=SOMETHING to one.")
    if len(workers) < 2:
        raise KairosError("Routing needs at least two workers. Repeat --worker.")
    return workers


def assignment(question: str, paragraphs: Sequence[str] = ()) -> str:
    return render("baremem.team", "assignment.jinja", question=question, paragraphs=paragraphs)


class Reporter(Plain):
    """Answers an assignment after worked examples, without which small models ramble past any token limit."""

    def prompt(self, situation: Situation) -> Prompt:
        turns = render("baremem.team", "examples.jinja").split("\n---\n")
        shown = [Message("user", turn) for turn in (*turns, situation.task.text)]
        shown[1::2] = [replace(turn, role="assistant") for turn in shown[1::2]]
        return Prompt(tuple(shown))
