"""A run's report: the protocol's own blocks, inside the alerts and the record that every report has."""

from typing import Any

from kairos.errors import KairosError
from kairos.metrics.failures import failure_warning
from kairos.protocols.base import Summary
from kairos.reports.blocks import Alert, Block, Heading, Text, Transcript, name_value_table
from kairos.reports.browser import browser_blocks
from kairos.reports.doubts import doubts
from kairos.reports.page import write_page
from kairos.reports.terminal import print_blocks
from kairos.runs.folder import RunFolder
from kairos.runs.plan import Plan


def write_report(folder: RunFolder, *, show: bool = False) -> None:
    """Write `report.html` for every agent evaluated so far, and with `show` print its headline."""
    manifest = folder.manifest()
    summaries = {agent: folder.summary(agent) for agent in folder.agents()}
    if not summaries:
        raise KairosError(f"{folder.path} has no results yet. Run `kairos evaluate {folder.path}` first.")
    folder.require_trials("a report")
    plan = Plan.stored(manifest)
    blocks: list[Block] = [*map(Alert, doubts(manifest)), *_alerts(summaries), *plan.protocol.report(folder, summaries)]
    if manifest["data"].get("private"):
        blocks = [block for block in blocks if not isinstance(block, Transcript)]
        blocks.append(Text("Transcripts are left out: the authors of these questions ask that they stay unpublished."))
    else:
        blocks = [block for block in blocks if not (isinstance(block, Transcript) and block.trial.question.private)]
        blocks += browser_blocks(folder, Plan.widest(manifest).protocol, list(summaries))
    if show:
        print_blocks(blocks)
    subtitle = (
        f"{manifest['data'].get('questions', 0)} questions from {manifest['data'].get('name', plan.data.data)}, "
        f"{plan.decoding.readout} readout, seed {plan.data.seed}. Brackets hold 95% intervals; n is the denominator."
    )
    title = f"{plan.protocol.title}: {manifest['model_name']}"
    write_page(folder.report_path, title, subtitle, [*blocks, *_record(manifest)])


def _alerts(summaries: dict[str, Summary]) -> list[Alert]:
    alerts = []
    for agent, summary in summaries.items():
        if summary["pending"]:
            alerts.append(Alert(f"{agent}: {summary['pending']} episodes are pending. Run the same command again."))
        if warning := failure_warning(summary["failures"], agent):
            alerts.append(Alert(warning))
    return alerts


def _record(manifest: dict[str, Any]) -> list[Block]:
    facts = {
        **manifest["settings"],
        **{f"model {key}": value for key, value in manifest["model"].items()},
        "data hash": manifest["data"].get("digest"),
        **manifest["environment"],
        **manifest.get("usage", {}),
        **manifest["libraries"],
    }
    named = {key.replace("_", " "): value for key, value in facts.items()}
    return [Heading("About this run"), *map(Text, manifest["notes"]), name_value_table("Settings and record", named)]
