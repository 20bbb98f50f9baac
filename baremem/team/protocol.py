"""The team experiment as a protocol.

Building collects the workers' reports and replays every strategy over them. An episode is then a task with the reports
that one routing gathered on its last sub-task, so that any agent can stand in for the lead's last word.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from baremem.simulated_model import is_simulated
from baremem.team.crew import Crew
from baremem.team.figures import Results, report_figures
from baremem.team.replay import Attempt, Replay, Route, Strategy, route_of
from baremem.team.report import report_blocks
from baremem.team.settings import ROUTINGS, TeamSettings
from baremem.team.simulation import SimulatedCrew
from baremem.team.tasks import TeamTask
from kairos.core.blocks import Block
from kairos.core.headlines import Headline
from kairos.core.protocol import Protocol, Summary
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.metrics.failures import FAULTS
from kairos.metrics.intervals import proportion
from kairos.records.episode import Advice, Episode
from kairos.seeding import digest
from kairos.storage.files import Lines, read_json, replacing
from kairos.storage.folder import RunFolder

_TEAM = "last-report"


class Team(Protocol[TeamSettings]):
    title = "Team routing"
    settings_type = TeamSettings
    default_agents = (_TEAM,)

    def data_defaults(self) -> dict[str, Any]:
        return {"data": "musique"}

    def build(self, session: Session) -> Iterator[Episode]:
        settings, simulated = self.settings, is_simulated(session.reader.model)
        crew = SimulatedCrew(session, settings) if simulated else Crew(session, settings)
        replay, orders = Replay(crew.jobs, crew.names, settings, session.seed), settings.orders or crew.default_orders
        played = replay.play_all(replay.strategies(orders), crew.collect)
        routes = _routes(session.folder)
        with replacing(routes.path) as file:
            file.writelines(routes.encode(route_of(*pair)) for pair in played.items())
        session.manifest.build |= {
            "simulated": simulated,
            "tasks": len(crew.jobs),
            "orders": orders,
            **report_figures(replay.records, crew.names, checked="lead" in settings.verify),
        }
        budget = min(settings.budget, len(crew.names))
        for place, job in enumerate(crew.jobs):
            for routing in ROUTINGS:
                yield _episode(job, routing, played[Strategy.of(routing, settings.verify[-1], budget)][place])

    def summarise(self, folder: RunFolder, agent: str) -> Summary:
        trials = [trial for trial in folder.trials(agent) if trial.decision.status not in FAULTS]
        answers = {
            name: proportion((each.cluster, bool(each.correct)) for each in trials if each.condition["routing"] == name)
            for name in ROUTINGS
        }
        return {"final_answer": answers} | ({"routing": self._results(folder).headline()} if agent == _TEAM else {})

    def overview(self, folder: RunFolder, summaries: dict[str, Summary]) -> Summary:
        return {**self._results(folder).everything(), **folder.manifest().build}

    def report(self, folder: RunFolder, summaries: dict[str, Summary]) -> list[Block]:
        others = {agent: summary for agent, summary in summaries.items() if agent != _TEAM}
        return report_blocks(read_json(folder.path / "summary.json"), others, self.settings)

    def headlines(self, summary: Summary) -> list[Headline]:
        solved = [Headline(f"Solved, {name}", each["solved"]) for name, each in summary.get("routing", {}).items()]
        return [*solved, Headline("Final answer", summary["final_answer"]["baremem"])]

    def browses_trials(self, folder: RunFolder) -> bool:
        return not folder.manifest().build["simulated"]

    def _results(self, folder: RunFolder) -> Results:
        if not (routes := _routes(folder)).path.is_file():
            raise KairosError(f"{routes.path} is missing. Restore it, or delete benchmark.jsonl to build it again.")
        return Results(routes, self.settings, len(folder.manifest().build["workers"]))


def _routes(folder: RunFolder) -> Lines[Route]:
    return Lines(folder.path / "routes.jsonl", Route)


def _episode(job: TeamTask, routing: str, attempt: Attempt) -> Episode:
    question = replace(job.question, extra={})
    return Episode(
        id=f"{question.id}/{routing}",
        key=digest("team", question.id),
        question=question,
        advice=tuple(Advice(name, report.answer or "", report.answer) for name, report in attempt.last_reports.items()),
        condition={"routing": routing, "subtasks": len(job.steps), "solved": attempt.solved},
    )
