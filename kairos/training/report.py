"""A training job's report: its curves, and the held-out figures before and after."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from kairos.agents.spec import AgentSpec
from kairos.core.blocks import (
    LEGEND,
    Alert,
    Block,
    Cell,
    Chart,
    Heading,
    Row,
    Table,
    Text,
    figure_cell,
    name_value_table,
    percent,
)
from kairos.core.breakdown import Column
from kairos.core.plan import Plan
from kairos.metrics.measures import Sides, change, figure_of
from kairos.mitigations.report import study_blocks, study_figures
from kairos.records.summary import Figure, Summary
from kairos.reports.charts import legend, line_style
from kairos.reports.charts import record as record_data
from kairos.reports.page import write_page
from kairos.reports.tables import definitions
from kairos.reports.terminal import print_blocks
from kairos.reports.warnings import agent_warnings, run_warnings
from kairos.runs.summaries import observed_trials
from kairos.storage.files import write_json
from kairos.storage.folder import RunFolder
from kairos.training.job import FORMAT, JobRecord, TrainingJob
from kairos.training.watch import Log, reward_means

_SIDES = "before", "after"
_DIAGNOSTICS = {"frac_reward_zero_std": "groups without variance", "completions/clipped_ratio": "replies cut off"}


def write_training_report(job: TrainingJob, *, show: bool = False, figures: Path | None = None) -> dict[str, Any]:
    """Write `report.html` and `comparison.json`, and return the latter."""
    record, agent = job.record(), AgentSpec.parse(job.method.agent).label
    folders = {side: job.run_folder(side) for side in _SIDES}
    evaluated = all(folder.manifest_path.exists() and agent in folder.agents() for folder in folders.values())
    facts = {key: record[key] for key in ("episodes", "questions", "processes", "seconds")}
    comparison = {"format": FORMAT, "recipe": record["recipe"], "agent": agent, "steps": len(record["log"]), **facts}
    blocks: list[Block] = [Alert(note) for note in record["notes"]]
    if evaluated:
        summaries = {side: folder.summary(agent) for side, folder in folders.items()}
        sides = {
            side: observed_trials(each, Plan.stored(each.manifest()).protocol, agent) for side, each in folders.items()
        }
        rows = [(column, _compare(column, summaries, sides)) for column in job.method.columns()]
        rows = [(column, row) for column, row in rows if row["before"]["n"] or row["after"]["n"]]
        comparison["figures"] = {".".join(column.path): row for column, row in rows}
        for side, folder in folders.items():
            blocks += [Alert(f"{side.capitalize()}. {text}") for text in run_warnings(folder.manifest())]
            blocks += map(Alert, agent_warnings(side.capitalize(), summaries[side]))
        blocks.append(_table(rows, agent, folders))
    if (study := job.study()).finished:
        comparison["pressure"] = tests = study_figures(study)
        blocks += study_blocks(study, tests)
    else:
        blocks.append(Text("The evaluation is not complete. Run the same command without --no-eval."))
    if show:
        print_blocks(blocks)
    plan = job.recipe.plan
    subtitle = (
        f"{comparison['steps']} steps on {record['episodes']} episodes from {record['questions']} questions, "
        f"{plan.decoding.readout} readout, seed {plan.data.seed}. {LEGEND}"
    )
    page = [*blocks, Heading("Training"), *_charts(record["log"]), *_record(job, record)]
    write_page(job.folder.report_path, f"{job.method.title}: {plan.model.model}", subtitle, page, figures)
    write_json(job.folder.path / "comparison.json", comparison)
    return comparison


def _compare(column: Column, summaries: Mapping[str, Summary], sides: Sides) -> dict[str, Figure]:
    row = {side: summary.figure(*column.path) for side, summary in summaries.items()}
    return row | {"change": figure_of(change(column.statistic, *_SIDES), sides)}


def _table(rows: list[tuple[Column, dict[str, Figure]]], agent: str, folders: dict[str, RunFolder]) -> Table:
    cells: list[Row] = [
        [column.title, *(figure_cell(row[side], column.statistic.unit) for side in _SIDES), _change(row["change"])]
        for column, row in rows
    ]
    reports = " and ".join(str(folder.report_path) for folder in folders.values())
    note = (
        f"Agent: {agent}. Each model has its own benchmark on the same held-out questions, so a figure that depends on "
        f"its beliefs has its own denominator. {definitions(column.statistic for column, _ in rows)} "
        f"Full reports: {reports}."
    )
    return Table("Held-out questions", ["", "Before", "After", "Change"], cells, note, in_terminal=True)


def _change(figure: Figure) -> Cell:
    cell = percent(figure, signed=True)
    return Cell(cell.text, cell.detail.partition("n=")[0].strip())


def _charts(log: Log) -> Iterator[Chart]:
    def series(names: dict[str, str]) -> dict[str, dict[int, float]]:
        found = {name: {e["step"]: e[key] for e in log if e.get(key) is not None} for key, name in names.items()}
        return {name: points for name, points in found.items() if points}

    rewards = series({f"rewards/{name}/mean": name.replace("_", " ") for entry in log for name in reward_means(entry)})
    preferred = series({"rewards/accuracies": "right reply preferred"})
    charts = {
        "Rewards": (rewards, "mean reward"),
        "Pairs ranked rightly": (preferred, "share"),
        "Lost signal": (series(_DIAGNOSTICS), "share"),
        "KL from the starting policy": (series({"kl": "KL"}), "nats"),
        "Loss": ({} if rewards else series({"loss": "loss"}), "mean loss"),
    }
    note = "Faint lines are single steps; solid ones are running means over a tenth of the steps."
    for title, (lines, label) in charts.items():
        if lines:
            yield Chart(title, partial(_draw, lines, label), note, (8, 3))


def _draw(lines: dict[str, dict[int, float]], label: str, figure: Any) -> None:
    import pandas
    from matplotlib.ticker import MaxNLocator

    axes = figure.subplots()
    for number, (name, points) in enumerate(lines.items()):
        record_data(axes, name, points)
        values = pandas.Series(points)
        smooth = values.rolling(max(len(values) // 10, 1), min_periods=1, center=True).mean()
        (line,) = axes.plot(smooth, label=name, marker="o" if len(values) < 10 else "", **line_style(number))
        axes.plot(values, color=line.get_color(), alpha=0.2, linewidth=1)
    axes.set(xlabel="Step", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure)


def _record(job: TrainingJob, record: JobRecord) -> list[Block]:
    times = [[stage, f"{spent['wall']:.0f}", f"{spent['cpu']:.0f}"] for stage, spent in record["seconds"].items()]
    return [
        Heading("About this job"),
        *(Text(note) for note in job.run_folder("build").manifest().notes),
        Table("Seconds", ["Stage", "Wall clock", "Processor (first process)"], times),
        name_value_table("Recipe", record["recipe"]),
    ]
