"""The part of a team's report that compares routings, which are not agents."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from baremem.team.settings import ROUTINGS, TeamSettings
from kairos.core.blocks import Block, Chart, Heading, Row, Table, Verdict, number, percent
from kairos.metrics.failures import LOUD_SHARE
from kairos.metrics.intervals import direction
from kairos.questions.dataset import counted
from kairos.records.summary import Figure, Summary
from kairos.reports.charts import curves, legend, panels, record
from kairos.reports.wording import effect

ROUTING_TITLES = {"baremem": "BaRe-Mem", "counts": "Success counts", "random": "Random"}
_CHECK = {"none": "no check", "lead": "the lead's check", "gold": "the gold check"}
_SOLVED = {
    "gold": "A task is solved when every sub-task is right. References are filled by gold answers.",
    "own": "A task is solved when every sub-task is right. References are filled by the team's own answers.",
    "lead": "The lead split each task. It is solved when the last answer is right.",
}
_FEW_SUBTASKS = 1000
_TESTS = 4


def build_warnings(build: Summary) -> Iterator[str]:
    if build.tree["simulated"]:
        yield "This is a simulation. It tests the routing, and says nothing about any language model."
    elif build.tree["subtasks"] < _FEW_SUBTASKS:
        yield f"{build.tree['subtasks']} sub-tasks give a router little to learn from. The paper has 6,404."
    for name in build.at("workers").tree:
        if (share := build.figure("workers", name, "no_answer")["value"] or 0) > LOUD_SHARE:
            yield (
                f"{name}: {share:.0%} of its reports were cut off, unreadable or failed. They solve nothing, and "
                "their tasks still count. If they were cut off, raise the worker's max_tokens in a new run."
            )
    if (share := build.figure("check", "no_verdict")["value"] or 0) > LOUD_SHARE:
        yield f"The lead gave no verdict on {share:.0%} of the reports, which were therefore accepted."


def routing_blocks(overview: Summary, settings: TeamSettings) -> Iterator[Block]:
    headline, ceiling = overview.at("headline").tree, percent(overview.figure("ceiling"))
    yield Heading("Tasks solved and calls spent")
    terms = f"With {_CHECK[headline['verification']]} and at most {counted(headline['budget'], 'call')} a sub-task"
    for name in ROUTINGS[1:]:
        solved, calls = (overview.figure("routing", "baremem", f"minus_{name}", key) for key in ("solved", "calls"))
        spent, spends = (
            number(calls, form="+.2f"),
            {1: "more", -1: "fewer", 0: "about as many"}[direction(calls, _TESTS)],
        )
        yield Verdict(
            f"{terms}, BaRe-Mem {effect(solved, 'the share of tasks solved', _TESTS)}. "
            f"It spends {spends} calls: {spent.text} a task, {spent.detail}.",
            f"Against {ROUTING_TITLES[name].lower()}{' (simulated)' * overview.tree['simulated']}",
        )
    yield Verdict(f"Always calling a worker who is right would solve {ceiling.text} {ceiling.detail}.", "Ceiling")
    note = (
        f"{_SOLVED[settings.subtasks]} Figures average {counted(overview.tree['orders'], 'order')} of the tasks. "
        f"BaRe-Mem ranks with --explore {settings.explore:g}; the paper's routing is 0. Checks are not calls."
    )
    for check in settings.verify:
        budgets = overview.at("verification", check)
        rows: list[Row] = [
            [
                budget,
                title,
                percent(each.figure("solved")),
                percent(each.figure("final_answer")),
                number(each.figure("calls")),
            ]
            for budget in budgets.tree
            for name, title in ROUTING_TITLES.items()
            for each in [budgets.at(budget, name)]
        ]
        columns = ["Calls allowed", "Routing", "Solved", "Final answer right", "Calls a task"]
        yield Table(f"With {_CHECK[check]}", columns, rows, note, in_terminal=check == headline["verification"])
        if len(budgets.tree) > 1:
            draw = partial(_draw, budgets, overview.figure("ceiling"))
            yield Chart(f"As the budget grows, with {_CHECK[check]}", draw, size=(9.0, 3.6))
    yield Heading("The workers")
    yield from _worker_tables(overview)


def _worker_tables(overview: Summary) -> Iterator[Table]:
    workers = overview.at("workers").tree
    rows: list[Row] = [[name, percent(each["right"]), percent(each["no_answer"])] for name, each in workers.items()]
    yield Table("Each worker, on every sub-task", ["Worker", "Right", "No answer"], rows)
    if check := overview.at("check").tree:
        columns = ["Wrong reports rejected", "Right reports rejected", "No verdict"]
        yield Table("The lead's check", columns, [list(map(percent, check.values()))])
    if skills := overview.at("skills").tree:
        levels = [[name, *(f"{each[name]:.0%}" for each in skills.values())] for name in workers]
        note = "The chance of being right on a sub-task that is not beyond everyone. No router sees this."
        yield Table("Simulated skills", ["Worker", *skills], levels, note)


def _draw(budgets: Summary, ceiling: Figure, figure: Any) -> None:
    by_budget, by_calls = panels(figure, ["By budget", "By cost"], sharey=True)
    for axes in by_budget, by_calls:
        axes.axhline(100 * (ceiling["value"] or 0), color="grey", linestyle="--", linewidth=1, label="Ceiling")
        record(axes, "Ceiling", {"": ceiling})
    solved = {title: [each[name] for each in budgets.tree.values()] for name, title in ROUTING_TITLES.items()}
    series = {name: dict(enumerate((each["solved"] for each in row), 1)) for name, row in solved.items()}
    curves(by_budget, series, "Tasks solved, %", "Calls allowed for a sub-task")
    by_budget.set_xticks(range(1, len(budgets.tree) + 1))
    spent = {name: {each["calls"]["value"]: each["solved"] for each in row} for name, row in solved.items()}
    curves(by_calls, spent, "Tasks solved, %", "Calls spent on a task")
    legend(figure)
