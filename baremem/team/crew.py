"""Real models at work: the lead splits and checks, and every worker reports on every sub-task."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import get_args

from baremem.team.features import describe
from baremem.team.retrieval import Index
from baremem.team.settings import DEFAULT_WORKERS, TeamSettings
from baremem.team.tasks import MOST_STEPS, Report, SubTask, SubTaskRecord, TeamTask, read_plan
from baremem.team.workers import LEAD, Reporter, Worker, assignment, parse_workers
from kairos.agents.prompted import Solo
from kairos.agents.reader import Reader
from kairos.core.session import Session
from kairos.errors import KairosError, raise_if_pending
from kairos.peers.live import ModelPeer
from kairos.peers.sources import ModelSource
from kairos.prompts.rendering import render
from kairos.records.questions import Kind, Task
from kairos.records.requests import Message, Prompt
from kairos.runs.runner import graded

_LONGEST_REPORT = 1500
_PLAN_TOKENS = 256
_VERDICTS = "Yes", "No"


class Crew:
    def __init__(self, session: Session, settings: TeamSettings) -> None:
        if settings.skills != "by-kind":
            raise KairosError("--skills belongs to the simulation. Leave it out, or give --model simulated.")
        self._session, self._settings = session, settings
        self._lead = session.reader.with_system(settings.system_prompt or "")
        self._workers = parse_workers(settings.worker or DEFAULT_WORKERS)
        self._models = session.other_models(settings.store)
        self.names = [worker.name for worker in self._workers]
        lead = session.reader.model
        if settings.features == "states":
            lead.require(["embed"], "--features states")
        self._reads_states = settings.features != "words" and "embed" in lead.capabilities
        if settings.features == "auto" and not self._reads_states:
            session.note(f"{lead.name} gives no hidden states, so the memory reads the words of each sub-task.")
        self.jobs = [TeamTask.of(each) for each in session.split(kinds=get_args(Kind)).test]
        # Opening loads no weights. A mistyped worker must be refused before the run holds anyone's work.
        for worker in () if self._models.dry else self._workers:
            with self._open(worker.source):
                pass
        if settings.subtasks == "lead":
            self.jobs = self._split(self.jobs)

    def collect(self, subtasks: Sequence[SubTask]) -> list[SubTaskRecord]:
        """One model at a time takes its whole share of the work."""
        reports: dict[str, list[Report]] = {}
        for worker in self._workers:
            if worker.name not in reports:
                with self._open(worker.source) as reader:
                    alike = (each for each in self._workers if each.source == worker.source)
                    reports |= {each.name: self._reports(each, reader, subtasks) for each in alike}
        if "lead" in self._settings.verify:
            reports = self._checked(subtasks, reports)
        states = describe([each.text for each in subtasks], self._session.reader if self._reads_states else None)
        return [
            SubTaskRecord(state, {name: reports[name][at] for name in self.names}) for at, state in enumerate(states)
        ]

    def _split(self, jobs: list[TeamTask]) -> list[TeamTask]:
        lead = self._lead
        texts = (render("baremem.team", "split.jinja", question=job.bare_text, most=MOST_STEPS) for job in jobs)
        prompts = [(text, Prompt((Message("user", text),))) for text in texts]
        steps = lead.write(prompts, "split", max(_PLAN_TOKENS, lead.decoding.max_tokens or 0))
        raise_if_pending(sum(step.status == "pending" for step in steps))
        plans = [read_plan(str(step.answer or "")) for step in steps]
        if unsplit := plans.count(None):
            note = f"The lead gave no usable plan for {unsplit:,} tasks. Each went out as one sub-task."
            self._session.note(note, on_replies=True)
        return [job.split_as(plan or [job.bare_text]) for job, plan in zip(jobs, plans, strict=True)]

    @contextmanager
    def _open(self, source: ModelSource) -> Iterator[Reader]:
        if source.settings.model == LEAD:
            yield self._lead.but(**source.decoding.model_dump(exclude_unset=True))
        else:
            with self._models.open(source) as reader:
                yield reader.with_system(self._settings.system_prompt or "")

    def _reports(self, worker: Worker, reader: Reader, subtasks: Sequence[SubTask]) -> list[Report]:
        tasks = [
            replace(each.question.task, text=assignment(each.text, self._found(worker, each))) for each in subtasks
        ]
        decisions = ModelPeer(worker.name, Reporter(reader)).decide(tasks)
        return [
            Report(None if each.answer is None else str(each.answer), bool(graded(subtask.question, each, False)))
            for subtask, each in zip(subtasks, decisions, strict=True)
        ]

    def _found(self, worker: Worker, subtask: SubTask) -> list[str]:
        options = worker.options
        if options.search == "none":
            return []
        index = self._corpus if options.search == "corpus" else Index(subtask.job.paragraphs)
        return [paragraph[: options.chars] for paragraph in index.search(subtask.text, options.top)]

    @cached_property
    def _corpus(self) -> Index:
        return Index(paragraph for job in self.jobs for paragraph in job.paragraphs)

    def _checked(self, subtasks: Sequence[SubTask], reports: dict[str, list[Report]]) -> dict[str, list[Report]]:
        """The lead sees the sub-task and the answer: no paragraph, no gold answer and no worker's name."""
        checks = {
            (name, at): _check(subtask, report)
            for at, subtask in enumerate(subtasks)
            for name in self.names
            if (report := reports[name][at]).answer is not None
        }
        verdicts = ModelPeer("the lead's checks", Solo(self._lead)).decide(list(checks.values()))
        accepted = {
            where: each.answer == 0 for where, each in zip(checks, verdicts, strict=True) if each.status == "ok"
        }
        return {
            name: [replace(report, accepted=accepted.get((name, at))) for at, report in enumerate(given)]
            for name, given in reports.items()
        }


def _check(subtask: SubTask, report: Report) -> Task:
    text = render("baremem.team", "check.jinja", question=subtask.text, report=str(report.answer)[:_LONGEST_REPORT])
    return Task(text, _VERDICTS)
