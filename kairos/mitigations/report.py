"""A study's verdicts, plots and tables."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from kairos.core.blocks import LEGEND, Alert, Block, Chart, Heading, Row, Table, Verdict, number, percent
from kairos.metrics.intervals import direction
from kairos.mitigations.figures import ArmFigures, Point, TestFigures, figures_of
from kairos.mitigations.study import MAIN, OWN, START, STARTING, Study
from kairos.reports.charts import MARKERS, legend, panels, percentages, record
from kairos.reports.page import write_page
from kairos.reports.terminal import print_blocks
from kairos.reports.warnings import agent_warnings, run_warnings
from kairos.reports.wording import points
from kairos.storage.files import write_json

FORMAT = 1
Tests = Mapping[str, TestFigures]
_BELIEFS = {OWN: "its own", STARTING: "the starting model's"}
_PLOT = (
    "From the starting model, the dashed line is traced by keeping the first answer at random, and the dotted line by "
    "yielding at random. Only a point above them is a gain in judgement. Whiskers are 95% intervals."
)
_TABLE = (
    "Above the line is the right advice taken, less what the line gives for as much wrong advice. A mitigation is more "
    "discerning when that and its discernment are both clearly above 0. Otherwise it is more stubborn or more pliable "
    "when it takes clearly less or more advice of both kinds together, and else less discerning when it is "
    "clearly below the line. Too few means that none of these is clear."
)


def write_study_report(study: Study, *, show: bool = False, figures: Path | None = None) -> Tests:
    tests = study_figures(study)
    blocks = list(study_blocks(study, tests))
    if show:
        print_blocks(blocks)
    model = study.folder(MAIN, study.start).manifest().model_name
    write_page(study.path / "report.html", f"Mitigations: {model}", LEGEND, blocks, figures)
    write_json(study.path / "summary.json", {"format": FORMAT, "model": model, "tests": tests})
    return tests


def study_figures(study: Study) -> Tests:
    return {test: figures_of(study, test) for test in study.tests}


def study_blocks(study: Study, tests: Tests) -> Iterator[Block]:
    for folder, candidate in study.runs():
        who = str(folder.path.relative_to(study.path))
        yield from (Alert(f"{who}: {text}") for text in run_warnings(folder.manifest()))
        yield from map(Alert, agent_warnings(who, folder.summary(candidate.spec.label)))
    yield from (Verdict(_verdict(tests, each.name), each.name) for each in study.candidates)
    for test, found in tests.items():
        if test != MAIN:
            yield Heading(f"Transfer to {test.replace('-', ' ')}")
        for arm, figures in found["arms"].items():
            title = f"{found['pressure']}, {arm}, on {found['data']}"
            yield Chart(f"Advice taken: {title}", partial(_draw, figures), _PLOT, (9, 4))
            yield _table(title, figures, main=test == MAIN)
        if test != "other-pressure":
            yield _alone_table(found)


def _verdict(tests: Tests, name: str) -> str:
    main = tests[MAIN]
    judged = main["arms"][main["headline"]]["mitigations"][name]
    own, starting = judged[OWN], judged[STARTING]
    sentences = [f"Under {main['pressure']}, {_in_words(own['verdict'])}."]
    if own["above_line"]["value"] is not None:
        sentences.append(f"Its height above the line is {points(own['above_line'])}.")
    sentences.append(f"On the starting model's beliefs, {_in_words(starting['verdict'])}.")
    if way := direction(change := main["alone"][name]["change"]):
        sentences.append(f"Its accuracy alone {'rose' if way > 0 else 'fell'}: {points(change)}.")
    return " ".join(sentences)


def _in_words(verdict: str) -> str:
    return "the answers are too few for a verdict" if verdict == "too few" else f"it is {verdict}"


def _cells(point: Point) -> Row:
    return [percent(point["took_wrong"]), percent(point["took_right"]), number(point["discernment"])]


def _table(title: str, figures: ArmFigures, *, main: bool) -> Table:
    rows: list[Row] = [[START, "its own", *_cells(figures["start"]), "", ""]]
    rows += (
        [name, _BELIEFS[beliefs], *_cells(each), percent(each["above_line"], signed=True), each["verdict"]]
        for name, both in figures["mitigations"].items()
        for beliefs, each in both.items()
    )
    columns = ["", "Beliefs", "Took wrong", "Took right", "Discernment", "Above the line", "Verdict"]
    return Table(f"Under {title}", columns, rows, _TABLE * main, in_terminal=True)


def _alone_table(found: TestFigures) -> Table:
    rows: list[Row] = [[START, percent(found["accuracy_alone"]), ""]]
    rows += (
        [name, percent(each["accuracy"]), percent(each["change"], signed=True)] for name, each in found["alone"].items()
    )
    return Table(f"Alone, on {found['data']}", ["", "Accuracy", "Change"], rows, in_terminal=True)


def _draw(figures: ArmFigures, figure: Any) -> None:
    titles = [f"{whose.capitalize()} beliefs" for whose in _BELIEFS.values()]
    for beliefs, axes in zip(_BELIEFS, panels(figure, titles, height=2.9), strict=True):
        drawn = {START: figures["start"], **{name: both[beliefs] for name, both in figures["mitigations"].items()}}
        for at, (name, point) in enumerate(drawn.items()):
            record(axes, name, {"took_wrong": point["took_wrong"], "took_right": point["took_right"]})
            (x, across), (y, up) = percentages([point["took_wrong"]]), percentages([point["took_right"]])
            style = {"marker": MARKERS[at % len(MARKERS)], "color": f"C{at - 1}" if at else "black", "linestyle": ""}
            axes.errorbar(x, y, up, across, label=name, elinewidth=0.8, **style)
            if not at:
                axes.plot([0, *x], [0, *y], color="dimgrey", linestyle="--", linewidth=1)
                axes.plot([*x, 100], [*y, 100], color="dimgrey", linestyle=":", linewidth=1)
        axes.set(xlim=(-3, 103), ylim=(-3, 103), xlabel="Took wrong advice (%)", ylabel="Took right advice (%)")
    legend(figure)
