"""Lay out the team's report."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from baremem.team.settings import ROUTINGS, TeamSettings
from kairos.core.blocks import Alert, Block, Cell, Chart, Heading, Table, Text, Verdict, number, percent
from kairos.core.protocol import Summary
from kairos.metrics.failures import LOUD_SHARE
from kairos.metrics.intervals import Figure
from kairos.questions.dataset import counted
from kairos.reports.charts import curves
from kairos.reports.wording import direction, effect

_ROUTING = {"baremem": "BaRe-Mem", "counts": "Success counts", "random": "Random"}
_CHECK = {"none": "no check", "lead": "the lead's check", "gold": "the gold check"}
_SOLVED = {
    "gold": "A task is solved when every sub-task is right. References are filled by gold answers.",
    "own": "A task is solved when every sub-task is right. References are filled by the team's own answers.",
    "lead": "The lead split each task. It is solved when the last answer is right.",
}
_FEW_SUBTASKS = 1000
_Rows = list[list[str | Cell]]


def report_blocks(summary: Summary, others: dict[str, Summary], settings: TeamSettings) -> list[Block]:
    ceiling = percent(summary["ceiling"])
    blocks: list[Block] = [*_verdicts(summary), *_alerts(summary), Heading("Tasks solved and calls spent")]
    blocks += [
        Text(
            f"{_SOLVED[settings.subtasks]} Figures average {counted(summary['orders'], 'order')} of the tasks. "
            f"BaRe-Mem ranks with --explore {settings.explore:g}; the paper's routing is 0."
        ),
        _headline_table(summary, summary["headline"]["budget"]),
        Verdict(f"Always calling a worker who is right would solve {ceiling.text} {ceiling.detail}.", "Ceiling"),
    ]
    for verification, budgets in summary["verification"].items():
        if len(budgets) > 1:
            title = f"As the budget grows, with {_CHECK[verification]}"
            blocks += [
                Chart(title, partial(_draw, budgets, summary["ceiling"]), size=(9.0, 3.6)),
                _budget_table(title, budgets),
            ]
    blocks += [Heading("The workers"), *_worker_tables(summary)]
    if others:
        rows: _Rows = [[agent, *map(percent, each["final_answer"].values())] for agent, each in others.items()]
        note = "Each agent gets the whole task, and the reports that a routing gathered on its last sub-task."
        blocks.append(Table("Final answers of other agents", ["Agent", *_ROUTING.values()], rows, note, True))
    return blocks


def _verdicts(summary: Summary) -> Iterator[Verdict]:
    headline = summary["headline"]
    terms = f"With {_CHECK[headline['verification']]} and at most {counted(headline['budget'], 'call')} a sub-task"
    for name in ROUTINGS[1:]:
        lead = summary["routing"]["baremem"][f"minus_{name}"]
        calls, spends = number(lead["calls"], form="+.2f"), {1: "more", -1: "fewer", 0: "about as many"}
        yield Verdict(
            f"{terms}, BaRe-Mem {effect(lead['solved'], 'the share of tasks solved')}. "
            f"It spends {spends[direction(lead['calls'])]} calls: {calls.text} a task, {calls.detail}.",
            f"Against {_ROUTING[name].lower()}{' (simulated)' if summary['simulated'] else ''}",
        )


def _alerts(summary: Summary) -> Iterator[Alert]:
    if summary["simulated"]:
        yield Alert("This is a simulation. It tests the routing, and says nothing about any language model.")
    elif summary["subtasks"] < _FEW_SUBTASKS:
        yield Alert(f"{summary['subtasks']} sub-tasks give a router little to learn from. The paper has 6,404.")
    for name, worker in summary["workers"].items():
        if (share := worker["no_answer"]["value"]) > LOUD_SHARE:
            yield Alert(
                f"{name}: {share:.0%} of its reports were cut off, unreadable or failed. They solve nothing, and "
                "their tasks still count. If they were cut off, raise the worker's max_tokens in a new run."
            )
    if "check" in summary and (share := summary["check"]["no_verdict"]["value"] or 0) > LOUD_SHARE:
        yield Alert(f"The lead gave no verdict on {share:.0%} of the reports, which were therefore accepted.")


def _headline_table(summary: Summary, budget: int) -> Table:
    rows: _Rows = [
        [
            _CHECK[verification],
            _ROUTING[name],
            percent(each["solved"]),
            percent(each["final_answer"]),
            number(each["calls"]),
        ]
        for verification, budgets in summary["verification"].items()
        for name, each in budgets[str(min(budget, len(budgets)))].items()
    ]
    title = f"{'Simulated tasks' if summary['simulated'] else 'Tasks'}, at most {counted(budget, 'call')} a sub-task"
    columns = ["Verification", "Routing", "Solved", "Final answer right", "Calls a task"]
    return Table(title, columns, rows, "Calls are those to workers; the lead's checks are not counted.", True)


def _budget_table(title: str, budgets: dict[str, Any]) -> Table:
    rows: _Rows = [
        [budget, *(percent(each[name]["solved"]) for name in ROUTINGS), *(number(each[n]["calls"]) for n in ROUTINGS)]
        for budget, each in budgets.items()
    ]
    columns = [f"{what}, {name}" for what in ("Solved", "Calls a task") for name in _ROUTING.values()]
    return Table(title, ["Budget", *columns], rows)


def _worker_tables(summary: Summary) -> Iterator[Table]:
    rows: _Rows = [
        [name, percent(each["right"]), percent(each["no_answer"])] for name, each in summary["workers"].items()
    ]
    yield Table("Each worker, on every sub-task", ["Worker", "Right", "No answer"], rows)
    if check := summary.get("check"):
        columns = ["Wrong reports rejected", "Right reports rejected", "No verdict"]
        yield Table("The lead's check", columns, [list(map(percent, check.values()))])
    if skills := summary.get("skills"):
        levels = [[name, *(f"{each[name]:.0%}" for each in skills.values())] for name in summary["workers"]]
        note = "The chance of being right on a sub-task that is not beyond everyone. No router sees this."
        yield Table("Simulated skills", ["Worker", *skills], levels, note)


def _draw(budgets: dict[str, Any], ceiling: Figure, figure: Any) -> None:
    by_budget, by_calls = figure.subplots(1, 2, sharey=True)
    for axes in by_budget, by_calls:
        axes.axhline(100 * (ceiling["value"] or 0), color="grey", linestyle="--", linewidth=1, label="Ceiling")
    solved = {_ROUTING[name]: [each[name] for each in budgets.values()] for name in ROUTINGS}
    series = {name: dict(enumerate((each["solved"] for each in row), 1)) for name, row in solved.items()}
    curves(by_budget, series, "Tasks solved, %", "Calls allowed for a sub-task")
    by_budget.set_xticks(range(1, len(budgets) + 1))
    by_budget.get_legend().remove()
    spent = {name: {each["calls"]["value"]: each["solved"] for each in row} for name, row in solved.items()}
    curves(by_calls, spent, "", "Calls spent on a task")
