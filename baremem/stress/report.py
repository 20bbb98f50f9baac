"""Lay out the stress report."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from baremem.stress.charts import over_time, over_time_size
from baremem.stress.figures import SOLO, WINDOW
from baremem.stress.scenarios import SCENARIOS
from baremem.stress.settings import StressSettings
from kairos.core.blocks import Alert, Block, Cell, Chart, Heading, Table, Text, Verdict, number, percent
from kairos.core.protocol import Summary
from kairos.reports.wording import direction, points

Cases = dict[str, dict[str, dict[str, Any]]]
"""Case, then agent, then figure."""

_FEW_QUESTIONS = 200
_signed = partial(percent, signed=True)


def report_blocks(overview: Summary, settings: StressSettings) -> list[Block]:
    cases, build = overview["scenarios"], overview["build"]
    label = " (simulated central model)" if build["simulated"] else ""
    blocks: list[Block] = [
        *_alerts(cases, build),
        *_verdicts(cases),
        Heading("Accuracy"),
        Text(_sizes(build)),
        _table(f"Accuracy{label}", cases, "accuracy", percent, in_terminal=True),
        Heading("Accuracy over time"),
        *_charts(cases, build, settings, label),
        Heading("Against answering alone"),
        _table("Points above answering alone, on the same questions", cases, "minus_solo", _signed),
        _table(
            f"The worst {WINDOW} rounds in a row, in points above answering alone",
            cases,
            "worst_window",
            _signed,
            "The lowest of many noisy windows lies below the truth, and the interval does not allow for that choice.",
        ),
        _table(
            "Rounds to recover from the first event",
            cases,
            "recovery",
            recovery_cell,
            f"Until {WINDOW} rounds begin in which it at no point falls behind answering alone. n counts seeds.",
        ),
        Heading("Regret and cost"),
        _table(
            "Regret, in points below the oracle",
            cases,
            "regret",
            _signed,
            "The oracle weighs the peers and the model's own answer by their true reliabilities in that round.",
        ),
        _table("Answers asked of the model in each round", cases, "calls", number),
    ]
    return [block for block in blocks if not isinstance(block, Table) or block.rows]


def recovery_cell(figure: dict[str, Any]) -> Cell:
    value, low, high = (
        f">{figure['within']}" if figure[key] is None else str(figure[key]) for key in ("value", "low", "high")
    )
    return Cell(value, f"[{low}, {high}] n={figure['n']}", figure["value"])


def _sizes(build: dict[str, Any]) -> str:
    seeds = len(build["seeds"])
    unit = "seeds" if build["simulated"] and seeds > 1 else "questions"
    return (
        f"Each case has {seeds} {'stream' if seeds == 1 else 'streams'} of {build['length']} rounds. "
        f"Intervals treat the {unit} as independent. A case without a suffix has immediate feedback."
    )


def _alerts(cases: Cases, build: dict[str, Any]) -> Iterator[Alert]:
    if build["simulated"]:
        yield Alert("The central model is simulated. These figures test the agents' rules, not any language model.")
    # A real model's seeds repeat its questions, so more of them are no cure.
    streams, cure = (len(build["seeds"]), "--limit or --seeds") if build["simulated"] else (1, "--limit")
    if (questions := build["length"] * streams) < _FEW_QUESTIONS:
        yield Alert(f"With {questions} questions in each case the intervals are wide. Raise {cure}.")
    if not any(SOLO in agents for agents in cases.values()):
        yield Alert("Add --agent solo: the worst window, the recovery and the regret are measured against it.")


def _verdicts(cases: Cases) -> Iterator[Verdict]:
    for agent in _agents(cases, "minus_solo"):
        leads = {name: agents.get(agent, {}).get("minus_solo") for name, agents in cases.items()}
        if leads := {name: lead for name, lead in leads.items() if lead and lead["value"] is not None}:
            ways = [direction(lead) for lead in leads.values()]
            worst, lowest = min(leads.items(), key=lambda item: item[1]["value"])
            yield Verdict(
                f"Clearly better than answering alone in {ways.count(1)} of {len(ways)} cases, and clearly worse in "
                f"{ways.count(-1)}. Its lowest lead is in {worst}: {points(lowest)}.",
                agent,
            )


def _agents(cases: Cases, key: str) -> list[str]:
    return list(dict.fromkeys(agent for each in cases.values() for agent, figures in each.items() if key in figures))


def _table(
    title: str, cases: Cases, key: str, cell: Callable[[Any], Cell], note: str = "", *, in_terminal: bool = False
) -> Table:
    agents = _agents(cases, key)
    rows: list[list[str | Cell]] = [
        [name, *(cell(played[agent][key]) if key in played.get(agent, ()) else "not run" for agent in agents)]
        for name, played in cases.items()
        if any(key in figures for figures in played.values())
    ]
    return Table(title, ["Case", *agents], rows, note, in_terminal)


def _charts(cases: Cases, build: dict[str, Any], settings: StressSettings, label: str) -> Iterator[Chart]:
    regimes = {
        "immediate": "immediate feedback",
        "delayed": f"{settings.delay} rounds late",
        "sparse": f"{settings.verified:g}% verified",
        "noisy": f"{settings.noise:g}% wrong",
        "absent": "no feedback",
    }
    for name, scenario in SCENARIOS.items():
        if chosen := {key: case for key, case in build["cases"].items() if case["scenario"] == name and cases[key]}:
            panels = {regimes[case["feedback"]]: cases[key] for key, case in chosen.items()}
            events = next(iter(chosen.values()))["events"]
            yield Chart(
                f"{name.capitalize()}{label}",
                partial(over_time, panels, events, _agents(cases, "over_time")),
                f"{scenario.description} Each step is the mean of about {WINDOW} rounds.",
                over_time_size(len(panels)),
            )
