"""Lay out the BaRe-Mem report."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from baremem.stream import charts
from baremem.stream.settings import StreamSettings
from kairos.core.blocks import Alert, Block, Cell, Chart, Heading, Table, Text, Transcript, Verdict, number, percent
from kairos.core.protocol import Summary
from kairos.metrics.intervals import Figure
from kairos.reports.wording import direction, points
from kairos.storage.folder import RunFolder

Levels = dict[str, dict[str, dict[str, Any]]]
"""Level, then agent, then figure."""

_FEW_QUESTIONS = 200
_STANDING = {1: "beats", 0: "cannot be told from", -1: "loses to"}


def report_blocks(folder: RunFolder, overview: Summary, settings: StreamSettings) -> list[Block]:
    ratios, build = overview["ratios"], overview["build"]
    consulting = list(_series(ratios, "consultation"))
    blocks: list[Block] = [*_verdicts(ratios), *_alerts(overview), Heading("Accuracy under misleading advice")]
    verified = build["streams"][settings.main_streams[0].name]["verified"]
    blocks += [
        Text(
            f"Each stream has the same {build['questions']:,} questions and {build['advisors']}. "
            f"The outcomes of {verified:,} are verified once they are answered."
        ),
        _table("Accuracy", ratios, "accuracy", "misleading", in_terminal=True),
        Chart("Accuracy", partial(charts.against_ratio, _drawn(ratios, "accuracy"), "Accuracy, %")),
        _table("Points above answering alone, on the same questions", ratios, "minus_solo", "misleading"),
        _table("Answers asked of the model for each question", ratios, "calls", "misleading"),
        _advice_table(build, settings),
    ]
    if sum(map(bool, overview["feedback"].values())) > 1:
        blocks += _feedback_blocks(overview["feedback"], build, settings)
    if consulting:
        blocks += _memory_blocks(folder, ratios, settings, "baremem" if "baremem" in consulting else consulting[0])
    return [block for block in blocks if not isinstance(block, Table) or block.rows]


def _series(levels: Levels, key: str) -> dict[str, dict[float, Any]]:
    series: dict[str, dict[float, Any]] = {}
    for level, agents in levels.items():
        for agent, figures in agents.items():
            if key in figures:
                series.setdefault(agent, {})[float(level)] = figures[key]
    return series


def _drawn(levels: Levels, key: str) -> dict[str, dict[float, Any]]:
    """Agents with a memory go first, so that they take the strongest colours and keep them from chart to chart."""
    series, remembering = _series(levels, key), _series(levels, "consultation")
    return {agent: series[agent] for agent in sorted(series, key=lambda a: (a != "baremem", a not in remembering))}


def _table(title: str, levels: Levels, key: str, unit: str, *, note: str = "", in_terminal: bool = False) -> Table:
    def cell(figure: Figure | None) -> str | Cell:
        if figure is None:
            return "not run"
        return number(figure) if key == "calls" else percent(figure, signed=key.startswith("minus"))

    rows = [[agent, *(cell(row.get(float(level))) for level in levels)] for agent, row in _series(levels, key).items()]
    return Table(title, ["Agent", *(f"{level}% {unit}" for level in levels)], rows, note, in_terminal)


def _verdicts(ratios: Levels) -> Iterator[Verdict]:
    for agent, leads in _series(ratios, "minus_solo").items():
        if not agent.startswith(("baremem", "peers")):
            continue
        sentences = []
        for ratio in sorted({min(leads), max(leads)}):
            lead, consulted = leads[ratio], ratios[f"{ratio:g}"][agent].get("consultation")
            if lead["value"] is not None:
                standing = f"it {_STANDING[direction(lead)]} answering alone"
                sentences.append(f"With {ratio:g}% misleading advice {standing}: {points(lead)}.")
                sentences += [f"It consults on {consulted['value']:.0%} of the questions."] if consulted else []
        if sentences:
            yield Verdict(" ".join(sentences), agent)


def _alerts(overview: Summary) -> Iterator[Alert]:
    if (count := overview["build"]["questions"]) < _FEW_QUESTIONS:
        yield Alert(f"A stream of {count} questions shows only the memory's first steps. Raise --limit to measure it.")
    sparse = dict(list(overview["feedback"].items())[:-1])  # The last is also among the ratios.
    for levels, unit in (overview["ratios"], "misleading"), (sparse, "verified"):
        for agent, waiting in _series(levels, "pending").items():
            if unfinished := ", ".join(f"{level:g}% {unit}" for level, count in waiting.items() if count):
                yield Alert(f"{agent} has not finished {unfinished}: those figures cover only the start of the stream.")


def _advice_table(build: dict[str, Any], settings: StreamSettings) -> Table:
    streams = [build["streams"][stream.name] for stream in settings.main_streams]
    names = {"misleading_share": "Answers really replaced", "advice_accuracy": "Answers that are right"}
    rows = [[name, *(f"{stream[key]:.1%}" for stream in streams)] for key, name in names.items()]
    return Table("The advice", ["", *(f"{ratio}% misleading" for ratio in settings.misleading)], rows)


def _memory_blocks(folder: RunFolder, ratios: Levels, settings: StreamSettings, agent: str) -> Iterator[Block]:
    yield Heading("Whether to listen")
    yield _table("Questions answered by consulting", ratios, "consultation", "misleading", in_terminal=True)
    yield Chart("Consultation", partial(charts.against_ratio, _drawn(ratios, "consultation"), "Consulted, %"))
    note = "Declined, but run so that the rule could learn from them. Each costs one more call."
    yield _table("Shadow consultations", ratios, "shadow", "misleading", note=note)
    yield from _calibration(ratios, agent, "gain_bins", "Gain from consulting", "A(T) − κ, points", "Real gain, points")
    yield Heading("Whom to trust")
    note = "On the questions where some advisors were right and some were wrong."
    yield _table("The most trusted advisor was right", ratios, "trusted_right", "misleading", note=note)
    played = [stream for stream in settings.main_streams if agent in ratios[stream.name]]
    shown = dict.fromkeys([played[0], played[len(played) // 2], played[-1]])
    trials = {f"{stream.misleading}% misleading": list(folder.trials(agent, stream.part)) for stream in shown}
    yield Chart(
        f"Reliabilities along the stream: {agent}",
        partial(charts.along_the_stream, trials),
        "Each was read before its question's outcome was written. Lines are trailing means.",
        (9.0, 3.4),
    )
    yield from _calibration(ratios, agent, "kappa_bins", "The model's own reliability", "κ, %", "Accuracy alone, %")
    yield Heading("Examples")
    for title, stream in trials.items():
        yield Transcript(f"{agent}, the last question at {title}", stream[-1])


def _calibration(ratios: Levels, agent: str, key: str, title: str, predicted: str, real: str) -> Iterator[Chart]:
    if bins := {f"{ratio:g}% misleading": groups for ratio, groups in _series(ratios, key)[agent].items() if groups}:
        which = "The questions whose consultation ran, shadows included," if key == "gain_bins" else "Questions"
        note = f"{which} in groups of equal size, by the prediction. A perfect one lies on the dashed line."
        yield Chart(f"{title}: {agent}", partial(charts.against_prediction, bins, predicted, real), note)


def _feedback_blocks(feedback: Levels, build: dict[str, Any], settings: StreamSettings) -> Iterator[Block]:
    yield Heading("How much verification it takes")
    counts = ", ".join(str(build["streams"][stream.name]["verified"]) for stream in settings.feedback_streams)
    note = f"With {settings.misleading[0]}% misleading advice. Questions verified, column by column: {counts}."
    yield _table("Accuracy by the share of questions verified", feedback, "accuracy", "verified", note=note)
    yield Chart("Accuracy against feedback", partial(charts.against_feedback, _drawn(feedback, "accuracy")))
