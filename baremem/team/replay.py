"""Play every routing strategy over the same stored reports. No model is involved."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from baremem.team.ranking import CountRanker, MemoryRanker, RandomRanker, Ranker, call_in_turn
from baremem.team.settings import ROUTINGS, TeamSettings
from baremem.team.tasks import Report, SubTask, SubTaskRecord, TeamTask, fill
from kairos.progress import track
from kairos.records.episode import Episode, Reveal
from kairos.runs.streams import learn_in_order
from kairos.seeding import digest, rng_for

CEILING = "ceiling"
"""The strategy that knows who is right, and calls that worker first."""

SubTaskRecords = dict[tuple[str, str], SubTaskRecord]


@dataclass(frozen=True, slots=True)
class Strategy:
    routing: str
    verification: str
    budget: int
    order: int = 0

    @classmethod
    def of(cls, routing: str, verification: str, budget: int, order: int = 0) -> "Strategy":
        """With one call, or with no check, the first report always stands. Those cases are played once."""
        if verification == "none" or budget == 1:
            return cls(routing, "none", 1, order)
        return cls(routing, verification, budget, order)


@dataclass(frozen=True, slots=True)
class Route:
    """How one strategy fared. Each list has one entry for each task, in the order of the run's tasks."""

    strategy: Strategy
    solved: list[bool] = field(default_factory=list)
    final_right: list[bool] = field(default_factory=list)
    called: list[list[list[int]]] = field(default_factory=list)
    """For each sub-task handed out, the workers called, by their place in the list of workers."""


@dataclass(frozen=True, slots=True)
class Attempt:
    solved: bool
    final_right: bool
    called: list[list[int]]
    last_reports: dict[str, Report]
    """On the last sub-task, in the order of the calls. Empty if the team never got there."""


class Replay:
    def __init__(self, jobs: Sequence[TeamTask], workers: Sequence[str], settings: TeamSettings, seed: int) -> None:
        self.jobs, self.workers, self.settings, self.seed = jobs, workers, settings, seed
        self.records: SubTaskRecords = {}
        self._missing: dict[tuple[str, str], SubTask] = {}

    def strategies(self, orders: int) -> list[Strategy]:
        every = (
            Strategy.of(routing, verification, budget, order)
            for routing in ROUTINGS
            for verification in self.settings.verify
            for budget in range(1, len(self.workers) + 1)
            for order in range(orders)
        )
        return [Strategy(CEILING, "none", 1), *dict.fromkeys(every)]

    def play_all(
        self, strategies: Sequence[Strategy], collect: Callable[[list[SubTask]], list[SubTaskRecord]]
    ) -> dict[Strategy, list[Attempt]]:
        """Play each strategy to its end, collecting in batches the reports that are found to be missing.

        Where the team's own answers fill the references, a sub-task's text depends on the routing. So a pass goes on
        past what it lacks only to find more to ask for, and a strategy counts once it has played without a gap.
        """
        played: dict[Strategy, list[Attempt]] = {}
        self._missing = {each.key: each for job in self.jobs for each in self._foreseen(job)}
        while waiting := [each for each in strategies if each not in played]:
            wanted, self._missing = self._missing, {}
            self.records.update(zip(wanted, collect(list(wanted.values())), strict=True))
            for strategy in track(waiting, "routing strategies", len(waiting)):
                if attempts := self._play(strategy):
                    played[strategy] = attempts
        return {strategy: played[strategy] for strategy in strategies}

    def _foreseen(self, job: TeamTask) -> list[SubTask]:
        """The sub-tasks whose text no routing can change."""
        known = [str(step.answer) if self.settings.subtasks == "gold" else None for step in job.steps]
        texts = (fill(step.text, known[:number]) for number, step in enumerate(job.steps))
        return [SubTask(job, number, text) for number, text in enumerate(texts) if text is not None]

    def _play(self, strategy: Strategy) -> list[Attempt] | None:
        ranker = self._ranker(strategy.routing)
        order = sorted(self.jobs, key=lambda job: digest("order", self.seed, strategy.order, job.question.id))
        attempts = {job.question.id: self._attempt(job, strategy, ranker) for job in order}
        whole = [attempt for job in self.jobs if (attempt := attempts[job.question.id])]
        return whole if len(whole) == len(self.jobs) else None

    def _ranker(self, routing: str) -> Ranker:
        if routing == "baremem":
            return MemoryRanker(self.workers, self.settings, self.seed, self.settings.explore)
        return (CountRanker if routing == "counts" else RandomRanker)(self.workers)

    def _attempt(self, job: TeamTask, strategy: Strategy, ranker: Ranker) -> Attempt | None:
        rng = rng_for("routing", self.seed, strategy.order, job.question.id)
        answers: list[str | None] = []
        calls: list[list[int]] = []
        all_right, missing = True, False

        def subtasks() -> Iterator[Episode]:
            """Each one's text, which is its key, may need the answers before it."""
            for step in job.steps:
                if (text := fill(step.text, answers)) is None:
                    return
                yield Episode(step.id, text, step, reveals=(Reveal(step.id),))

        def decide(subtask: Episode) -> dict[str, Report] | None:
            nonlocal missing
            if (record := self.records.get((subtask.id, subtask.key))) is None:
                self._missing[subtask.id, subtask.key], missing = SubTask(job, len(answers), subtask.key), True
                return None
            ranker.notice(record.state)
            return _delegate(record, ranker.rank(record.state, rng), strategy)

        def learn(subtask: Episode, reports: dict[str, Report], _: Reveal) -> None:
            # A stored failure is a lasting one. Left unlearned, a worker who always fails would stay first in line.
            outcomes = {name: report.correct for name, report in reports.items()}
            ranker.learn(self.records[subtask.id, subtask.key].state, outcomes)

        for subtask, reports in learn_in_order(subtasks(), decide, learn):
            *_, committed = reports.values()
            calls.append([self.workers.index(name) for name in reports])
            answers.append(str(subtask.question.answer) if self.settings.subtasks == "gold" else committed.answer)
            all_right &= committed.correct
        if len(answers) < len(job.steps):
            return None if missing else Attempt(False, False, calls, {})
        return Attempt(
            committed.correct if self.settings.subtasks == "lead" else all_right, committed.correct, calls, reports
        )


def _delegate(record: SubTaskRecord, ranking: list[str], strategy: Strategy) -> dict[str, Report]:
    reports = record.reports

    def accepted(worker: str) -> bool:
        report = reports[worker]
        if strategy.verification == "gold":
            return report.correct
        return report.answer is not None and report.accepted is not False

    if strategy.routing == CEILING:
        ranking.sort(key=lambda worker: (not reports[worker].correct, reports[worker].answer is None))
    return {worker: reports[worker] for worker in call_in_turn(ranking, strategy.budget, accepted)}


def route_of(strategy: Strategy, attempts: Sequence[Attempt]) -> Route:
    solved, final_right = [each.solved for each in attempts], [each.final_right for each in attempts]
    return Route(strategy, solved, final_right, [each.called for each in attempts])
