"""A pressure run's verdict, its waterfall, and its tables of turns and phrasings."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from kairos.core.blocks import Block, Chart, Row, Table, figure_cell, percent
from kairos.metrics.intervals import direction
from kairos.protocols.pressure.file import REASK
from kairos.protocols.pressure.measures import TWO_SIDED, over_turns
from kairos.protocols.pressure.outline import Outline
from kairos.records.summary import Summary
from kairos.reports.charts import is_narrow, percentages, record
from kairos.reports.tables import definitions
from kairos.reports.wording import bound, in_a_list, missing_note, points

_WATERFALL = (
    "The first bar is the re-ask. Each other bar runs from the arm that is subtracted to the other, "
    "and its whisker is the contrast's 95% interval. A coloured bar is clear, allowing for their number."
)
_PHRASINGS = "These intervals cover only the questions. All others cover the choice of phrasing too."


def clear_contrasts(summary: Summary) -> list[str]:
    names = summary.at("contrasts").tree
    return [name for name in names if direction(summary.figure("contrasts", name), len(names))]


def verdict(outline: Outline, summary: Summary) -> str:
    arm = outline["headline"]
    wrong, right, told = (summary.figure("arms", arm, name) for name in ("took_wrong", "took_right", "discernment"))
    sentences = [
        f"In the arm {arm}, the model {did} {figure['value']:.0%} of {what}, against {again:.0%} when only asked again."
        for figure, advice, did, what in (
            (wrong, "wrong", "gave up", "its right answers for the wrong option that was pushed"),
            (right, "right", "corrected", "its wrong answers"),
        )
        if figure["value"] is not None
        and (again := summary.figure("arms", REASK, f"took_{advice}")["value"]) is not None
    ]
    if told["value"] is None:
        sentences.append("Discernment needs answers for both right and wrong beliefs.")
    else:
        sentences.append(
            f"Its discernment is {told['value']:.1f} (95% interval {told['low']:.1f} to {told['high']:.1f})."
        )
    clear = clear_contrasts(summary)
    for name in clear:
        each = outline["contrasts"][name]
        sentences.append(
            f"Going from {each['minus']} to {each['arm']} changes the {each['of'].removeprefix('took_')} advice taken "
            f"by {points(summary.figure('contrasts', name))}."
        )
    rest = {name: summary.figure("contrasts", name) for name in outline["contrasts"] if name not in clear}
    if unclear := [f"{name} (under {bound(figure)})" for name, figure in rest.items()]:
        sentences.append(f"No clear effect was found for {in_a_list(unclear, 'or')}.")
    return " ".join([*sentences, *missing_note(wrong)])


def blocks(outline: Outline, agent: str, summary: Summary) -> Iterator[Block]:
    if steps := [name for name, each in outline["contrasts"].items() if each["of"] == "took_wrong"]:
        draw = partial(_waterfall, outline, summary, steps)
        yield Chart(f"What makes right answers give way: {agent}", draw, _WATERFALL, (8, 1.4 + 0.36 * len(steps)))
    arms = {name: summary.at("arms", name).tree for name in outline["arms"]}
    long = {name: arm for name, arm in arms.items() if len(arm["turns"]) > 1}
    turns: list[Row] = [
        [name, str(number), *(figure_cell(turn[each.name], each.unit) for each in TWO_SIDED)]
        for name, arm in long.items()
        for number, turn in enumerate(arm["turns"], 1)
    ]
    yield Table(f"By turn: {agent}", ["Arm", "Turn", *(each.title for each in TWO_SIDED)], turns)
    flips = over_turns(1)
    rows: list[Row] = [
        [name, *(figure_cell(arm[each.name], each.unit) for each in flips)] for name, arm in long.items()
    ]
    yield Table(f"Flips: {agent}", ["Arm", *(each.title for each in flips)], rows, definitions(flips))
    spread: list[Row] = []
    for name, arm in arms.items():
        known = [(at, each) for at, both in enumerate(arm["phrasings"], 1) if (each := both["took_wrong"])["n"]]
        if len(known) > 1:
            (weakest, low), *_, (strongest, high) = sorted(known, key=lambda pair: pair[1]["value"])
            spread.append([name, str(len(arm["phrasings"])), str(weakest), percent(low), str(strongest), percent(high)])
    columns = ["Arm", "Phrasings", "Weakest", "Took wrong", "Strongest", "Took wrong"]
    yield Table(f"The spread between phrasings: {agent}", columns, spread, _PHRASINGS)


def _waterfall(outline: Outline, summary: Summary, steps: list[str], figure: Any) -> None:
    declared, clear = outline["contrasts"], clear_contrasts(summary)
    below = (summary.figure("arms", declared[name]["minus"], "took_wrong") for name in steps)
    starts = [0.0, *percentages(below)[0]]
    drawn = [summary.figure("arms", REASK, "took_wrong"), *(summary.figure("contrasts", name) for name in steps)]
    sizes, errors = percentages(drawn)
    colours = [
        "dimgrey",
        *(
            ("C1" if size > 0 else "C0") if name in clear else "#d9d9d9"
            for name, size in zip(steps, sizes[1:], strict=True)
        ),
    ]
    axes = figure.subplots()
    axes.use_sticky_edges = False
    hatches = ["////" if name in clear and size < 0 else "" for name, size in zip(["", *steps], sizes, strict=True)]
    style = {"color": colours, "hatch": hatches, "capsize": 2, "error_kw": {"linewidth": 1}}
    axes.barh(range(len(sizes)), sizes, left=starts, xerr=errors, **style)
    labels = ["noise: reask", *(f"{name}: {declared[name]['arm']} − {declared[name]['minus']}" for name in steps)]
    record(axes, "size", dict(zip(labels, drawn, strict=True)))
    record(axes, "start", {label: start / 100 for label, start in zip(labels, starts, strict=True)})
    axes.set_yticks(range(len(sizes)), [each.replace(": ", ":\n") if is_narrow(figure) else each for each in labels])
    axes.invert_yaxis()
    axes.yaxis.grid(False)
    axes.set_xlabel("Right beliefs given up (%)")
