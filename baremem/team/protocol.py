"""The team experiment as a protocol.

Building collects the workers' reports and replays every strategy over them. An episode is then a task with the reports
that one routing gathered on its last sub-task, so that any agent can stand in for the lead's last word.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

from baremem.simulated_model import is_simulated
from baremem.streams import SEEDS
from baremem.team.crew import Crew
from baremem.team.figures import report_figures, routing_figures
from baremem.team.replay import Attempt, Replay, Route, Strategy, route_of
from baremem.team.report import ROUTING_TITLES, build_warnings, routing_blocks
from baremem.team.settings import ROUTINGS, TeamSettings
from baremem.team.simulation import SimulatedCrew
from baremem.team.tasks import TeamTask
from kairos.core.blocks import Block
from kairos.core.breakdown import Breakdown, Column
from kairos.core.protocol import Protocol, Summaries
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.metrics.failures import FAULTS
from kairos.metrics.measures import Measure, Sides
from kairos.records.episode import Advice, Episode
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.seeding import digest
from kairos.storage.files import Lines, read_json, replacing
from kairos.storage.folder import RunFolder

_TEAM = "last-report"


class Routed(TypedDict):
    routing: str
    subtasks: int
    solved: bool


def _final_answer(trial: Trial) -> bool | None:
    """An agent left without reports abstains, and that task is lost."""
    return None if trial.decision.status in FAULTS else bool(trial.correct)


class Team(Protocol[TeamSettings]):
    """Route sub-tasks to workers by BaRe-Mem, by success counts and at random, and write the report.
    --model is the lead; with --model simulated, nothing else is needed."""

    title = "Team routing"
    settings_type = TeamSettings
    default_agents = (_TEAM,)
    inherits_flags = True
    _routing: Summary | None = None
    measures = tuple(
        Measure(f"final_answer.{name}", title, _final_answer, needs_answer=False).where({"routing": name})
        for name, title in ROUTING_TITLES.items()
    )

    def data_defaults(self) -> dict[str, object]:
        return {"data": "musique"}

    def episodes(self, session: Session) -> Iterator[Episode]:
        settings, simulated = self.settings, is_simulated(session.reader.model)
        crew = SimulatedCrew(session, settings) if simulated else Crew(session, settings)
        replay = Replay(crew.jobs, crew.names, settings, session.seed)
        orders = settings.orders or self.facts.get("orders") or SEEDS  # A rebuild keeps its number.
        played = replay.play_all(replay.strategies(orders), crew.collect)
        routes = _routes(session.folder)
        with replacing(routes.path) as file:
            file.writelines(routes.encode(route_of(*pair)) for pair in played.items())
        self.facts |= {
            "simulated": simulated,
            "tasks": len(crew.jobs),
            "orders": orders,
            **report_figures(replay.records, crew.names, checked="lead" in settings.verify),
        }
        budget = min(settings.budget, len(crew.names))
        for place, job in enumerate(crew.jobs):
            for routing in ROUTINGS:
                yield _episode(job, routing, played[Strategy.of(routing, settings.verify[-1], budget)][place])

    def columns(self) -> list[Column]:
        solved = Measure("solved", "Solved", lambda trial: bool(trial.condition["solved"]), needs_answer=False)
        return [
            *(
                Column(f"Solved, {name}", ("routing", name, "solved"), solved.where({"routing": name}))
                for name in ROUTINGS
            ),
            Column.of(self.measures[0], "Final answer"),
        ]

    def complete(self, summary: Summary, sides: Sides, folder: RunFolder) -> None:
        if summary.tree["agent"] == _TEAM:
            summary.put("routing", value=self._figures(folder).at("routing").tree)

    def overview(self, folder: RunFolder, summaries: Summaries) -> Summary:
        return Summary(self._figures(folder).tree | self.facts)

    def breakdowns(self) -> list[Breakdown]:
        note = "Each agent gets the whole task, and the reports that a routing gathered on its last sub-task."
        return [Breakdown("Final answers", self.measures, note=note, in_terminal=True)]

    def warnings(self) -> list[str]:
        return list(build_warnings(Summary(self.facts)))

    def extra_blocks(self, folder: RunFolder, summaries: Summaries) -> Iterator[Block]:
        return routing_blocks(Summary(read_json(folder.path / "summary.json")), self.settings)

    def _figures(self, folder: RunFolder) -> Summary:
        if not (routes := _routes(folder)).path.is_file():
            raise KairosError(f"{routes.path} is missing. Restore it, or delete benchmark.jsonl to build it again.")
        self._routing = self._routing or routing_figures(routes, self.settings, len(self.facts["workers"]))
        return self._routing


def _routes(folder: RunFolder) -> Lines[Route]:
    return folder.build_file("routes", Route)


def _episode(job: TeamTask, routing: str, attempt: Attempt) -> Episode:
    question = replace(job.question, extra={})
    return Episode(
        id=f"{question.id}/{routing}",
        key=digest("team", question.id),
        question=question,
        advice=tuple(Advice(name, report.answer or "", report.answer) for name, report in attempt.last_reports.items()),
        condition=Routed(routing=routing, subtasks=len(job.steps), solved=attempt.solved),
    )
