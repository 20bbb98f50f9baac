"""The team's figures. Intervals cover both the choice of tasks and the luck of each order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from math import inf

from baremem.team.replay import CEILING, Route, Strategy, SubTaskRecords
from baremem.team.settings import ROUTINGS, TeamSettings
from kairos.metrics.intervals import proportion
from kairos.metrics.measures import ACCURACY, OWN, Measure, figure_of, lead
from kairos.records.decision import Decision
from kairos.records.questions import Question
from kairos.records.summary import Summary
from kairos.records.trial import Trial

_SOLVED = replace(ACCURACY, name="solved", per_question=True)
_FINAL = replace(_SOLVED, name="final_answer", value=lambda trial: trial.facts["final"])
_CALLS = Measure("calls", "", lambda trial: trial.facts["calls"], bounds=(0, inf), unit="number", per_question=True)
_ANSWERED = Decision("")


def routing_figures(routes: Iterable[Route], settings: TeamSettings, workers: int) -> Summary:
    trials: defaultdict[Strategy, list[Trial]] = defaultdict(list)
    routes = list(routes)
    several = any(route.strategy.order for route in routes)
    for route in routes:
        # Each order is a stream. With only one, a router that learns gets no interval.
        varies = route.strategy.routing in ("baremem", "counts") or (several and route.strategy.routing != CEILING)
        stream = str(route.strategy.order) if varies else None
        for task, (solved, final, called) in enumerate(zip(route.solved, route.final_right, route.called, strict=True)):
            question, facts = Question(str(task), "", (), ""), {"final": final, "calls": sum(map(len, called))}
            played = Trial(
                str(route.strategy.order), question, _ANSWERED, solved, question.id, facts=facts, stream=stream
            )
            trials[replace(route.strategy, order=0)].append(played)
    figures = Summary({"ceiling": figure_of(_SOLVED, {OWN: trials[Strategy(CEILING, "none", 1)]})})
    for check in settings.verify:
        for budget in range(1, 2 if check == "none" else workers + 1):
            sides = {name: trials[Strategy.of(name, check, budget)] for name in ROUTINGS}
            for name, measure in product(ROUTINGS, (_SOLVED, _FINAL, _CALLS)):
                figures.put(
                    "verification", check, str(budget), name, measure.name, value=figure_of(measure.of(name), sides)
                )
            for name, measure in product(ROUTINGS[1:], (_SOLVED, _CALLS)):
                gain = figure_of(lead(measure.of("baremem"), name), sides)
                figures.put("verification", check, str(budget), "baremem", f"minus_{name}", measure.name, value=gain)
    budget = min(settings.budget, len(figures.at("verification", check).tree))
    figures.put("headline", value={"verification": check, "budget": budget})
    figures.put("routing", value=figures.at("verification", check, str(budget)).tree)
    return figures


def report_figures(records: SubTaskRecords, workers: Sequence[str], *, checked: bool) -> dict[str, object]:
    """How each worker did on every sub-task collected, and how well the lead tells right from wrong."""
    rows = [(step.rpartition("/")[0], record.reports) for (step, _), record in records.items()]
    figures: dict[str, object] = {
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
