"""The team's figures. A task is the unit of every interval, however many orders it was played in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from baremem.team.replay import CEILING, Route, Strategy, SubTaskRecords
from baremem.team.settings import ROUTINGS, TeamSettings
from kairos.metrics.intervals import Figure, difference, mean, proportion


class Results:
    def __init__(self, stored: Iterable[Route], settings: TeamSettings, workers: int) -> None:
        self._routes: dict[Strategy, list[Route]] = {}
        for route in stored:
            self._routes.setdefault(replace(route.strategy, order=0), []).append(route)
        self._budgets = {each: 1 if each == "none" else workers for each in settings.verify}
        self._verification = settings.verify[-1]
        self._budget = min(settings.budget, self._budgets[self._verification])

    def headline(self) -> dict[str, Any]:
        return self._compare(self._verification, self._budget)

    def everything(self) -> dict[str, Any]:
        table = {
            verification: {str(budget): self._compare(verification, budget) for budget in range(1, most + 1)}
            for verification, most in self._budgets.items()
        }
        return {
            "headline": {"verification": self._verification, "budget": self._budget},
            "routing": table[self._verification][str(self._budget)],
            "ceiling": _figures(self._routes[Strategy(CEILING, "none", 1)])["solved"],
            "verification": table,
        }

    def _compare(self, verification: str, budget: int) -> dict[str, Any]:
        each = {name: self._routes[Strategy.of(name, verification, budget)] for name in ROUTINGS}
        figures = {name: _figures(each[name]) for name in ROUTINGS}
        figures["baremem"] |= {f"minus_{name}": _lead(each["baremem"], each[name]) for name in ROUTINGS[1:]}
        return figures


def report_figures(records: SubTaskRecords, workers: Sequence[str], *, checked: bool) -> dict[str, Any]:
    """How each worker did on every sub-task collected, and how well the lead tells right from wrong."""
    rows = [(step.rpartition("/")[0], record.reports) for (step, _), record in records.items()]
    figures: dict[str, Any] = {
        "subtasks": len(rows),
        "workers": {
            name: {
                "right": proportion((task, reports[name].correct) for task, reports in rows),
                "no_answer": proportion((task, reports[name].answer is None) for task, reports in rows),
            }
            for name in workers
        },
    }
    if checked:
        answered = [(task, each) for task, reports in rows for each in reports.values() if each.answer is not None]
        figures["check"] = {
            "rejects_wrong": proportion((task, each.accepted is False) for task, each in answered if not each.correct),
            "rejects_right": proportion((task, each.accepted is False) for task, each in answered if each.correct),
            "no_verdict": proportion((task, each.accepted is None) for task, each in answered),
        }
    return figures


def _figures(routes: Sequence[Route]) -> dict[str, Any]:
    tasks = len(routes[0].solved)
    return {
        "solved": proportion((pair for route in routes for pair in enumerate(route.solved)), tasks),
        "final_answer": proportion((pair for route in routes for pair in enumerate(route.final_right)), tasks),
        "calls": mean(enumerate(_calls(routes)), (0, inf)),
    }


def _lead(ours: Sequence[Route], theirs: Sequence[Route]) -> dict[str, Figure]:
    solved = (a - b for a, b in zip(_solved(ours), _solved(theirs), strict=True))
    calls = (a - b for a, b in zip(_calls(ours), _calls(theirs), strict=True))
    return {"solved": difference(enumerate(solved)), "calls": mean(enumerate(calls))}


def _solved(routes: Sequence[Route]) -> Iterator[float]:
    return (sum(each) / len(routes) for each in zip(*(route.solved for route in routes), strict=True))


def _calls(routes: Sequence[Route]) -> Iterator[float]:
    """Each task's calls to workers, averaged over the orders."""
    for orders in zip(*(route.called for route in routes), strict=True):
        yield sum(len(workers) for steps in orders for workers in steps) / len(routes)
