"""A run's report: the protocol's own blocks, inside the alerts and the record that every report has."""

from kairos.core.blocks import Alert, Block, Cell, Heading, Table, Text, Transcript, name_value_table, percent
from kairos.core.plan import Plan
from kairos.core.protocol import Summary
from kairos.errors import KairosError
from kairos.metrics.failures import LOUD_SHARE, failure_warning
from kairos.metrics.readout import readout_warnings
from kairos.reports.browser import browser_blocks
from kairos.reports.page import write_page
from kairos.reports.terminal import print_blocks
from kairos.reports.warnings import run_warnings
from kairos.storage.folder import RunFolder
from kairos.storage.manifest import Manifest

_READOUT_TABLES = {
    "forced": ("Forced replies", "The share of replies that reached the cap and were then asked for their answer."),
    "letter_mass": ("Probability on the letters", "The mean probability that the options' letters held together."),
}


def write_report(folder: RunFolder, *, show: bool = False) -> None:
    """Write `report.html` for every agent evaluated so far, and with `show` print its headline."""
    manifest = folder.manifest()
    summaries = {agent: folder.summary(agent) for agent in folder.agents()}
    if not summaries:
        raise KairosError(f"{folder.path} has no results yet. Run `kairos evaluate {folder.path}` first.")
    folder.require_trials("a report")
    plan = Plan.stored(manifest)
    blocks: list[Block] = [
        *map(Alert, run_warnings(manifest)),
        *_alerts(summaries),
        *plan.protocol.report(folder, summaries),
    ]
    blocks += _readout_tables(summaries)
    if manifest.data.private:
        blocks = [block for block in blocks if not isinstance(block, Transcript)]
        blocks.append(Text("Transcripts are left out: the authors of these questions ask that they stay unpublished."))
    else:
        blocks = [block for block in blocks if not (isinstance(block, Transcript) and block.trial.question.private)]
        blocks += browser_blocks(folder, Plan.with_all_parts(manifest).protocol, list(summaries))
    if show:
        print_blocks(blocks)
    subtitle = (
        f"{manifest.data.questions or 0} questions from {manifest.data.name or plan.data.data}, "
        f"{plan.decoding.readout} readout, seed {plan.data.seed}. Brackets hold 95% intervals; n is the denominator."
    )
    title = f"{plan.protocol.title}: {manifest.model_name}"
    write_page(folder.report_path, title, subtitle, [*blocks, *_record(manifest)])


def _alerts(summaries: dict[str, Summary]) -> list[Alert]:
    alerts = []
    for agent, summary in summaries.items():
        if summary["pending"]:
            alerts.append(Alert(f"{agent}: {summary['pending']} episodes are pending. Run the same command again."))
        if warning := failure_warning(summary["failures"], agent):
            alerts.append(Alert(warning))
        alerts += map(Alert, readout_warnings(summary.get("readout", {}), agent, LOUD_SHARE))
    return alerts


def _readout_tables(summaries: dict[str, Summary]) -> list[Block]:
    tables: list[Block] = []
    for key, (title, note) in _READOUT_TABLES.items():
        cells: dict[tuple[str, str], dict[str, Cell]] = {}
        for agent, summary in summaries.items():
            for part, conditions in summary.get("readout", {}).items():
                for condition, figures in conditions.items():
                    if figures[key]["n"]:
                        cells.setdefault((part, condition), {})[agent] = percent(figures[key])
        agents = [agent for agent in summaries if any(agent in row for row in cells.values())]
        rows: list[list[str | Cell]] = [[*where, *(row.get(a, "") for a in agents)] for where, row in cells.items()]
        tables += [Table(title, ["Part", "Condition", *agents], rows, note)] if rows else []
    return [Heading("How answers were read"), *tables] if tables else []


def _record(manifest: Manifest) -> list[Block]:
    facts = {
        **manifest.settings,
        **{f"model {key}": value for key, value in manifest.model.items()},
        "data hash": manifest.data.digest,
        **manifest.environment,
        **manifest.usage,
        **manifest.libraries,
    }
    named = {key.replace("_", " "): value for key, value in facts.items()}
    return [Heading("About this run"), *map(Text, manifest.notes), name_value_table("Settings and record", named)]
