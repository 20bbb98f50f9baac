"""The one report of a run, derived from what its protocol declares."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from kairos.core.blocks import (
    LEGEND,
    Alert,
    Block,
    Cell,
    Heading,
    Row,
    Table,
    Text,
    Transcript,
    Verdict,
    name_value_table,
    percent,
)
from kairos.core.plan import Plan
from kairos.core.protocol import Protocol, Summaries
from kairos.errors import KairosError
from kairos.records.summary import LEAD, MINUS_FIRST, Summary
from kairos.reports.browser import browser_blocks
from kairos.reports.page import write_page
from kairos.reports.spending import spending_sentences
from kairos.reports.tables import (
    agent_table,
    breakdown_blocks,
    failure_cell,
    floor_table,
    headline_table,
    lead_table,
)
from kairos.reports.terminal import print_blocks
from kairos.reports.warnings import agent_warnings, leak_warnings, run_warnings
from kairos.storage.folder import PILOTS, RunFolder
from kairos.storage.manifest import Manifest

_EXAMPLES = 3


def write_report(folder: RunFolder, *, show: bool = False, figures: Path | None = None) -> None:
    """Write `report.html` for every agent evaluated so far, and with `show` print its headline."""
    manifest = folder.manifest()
    summaries = {agent: folder.summary(agent) for agent in folder.agents()}
    if not summaries:
        raise KairosError(f"{folder.path} has no results yet. Run `kairos evaluate {folder.path}` first.")
    folder.require_trials("a report")
    plan = Plan.stored(manifest, all_parts=True)
    blocks = [
        block
        for block in _blocks(folder, manifest, plan.protocol, summaries)
        if not (isinstance(block, Table) and not block.rows)
        and not (isinstance(block, Transcript) and (manifest.data.private or block.trial.question.private))
    ]
    if show:
        print_blocks(blocks)
    readout = f"{plan.decoding.readout} readout, " * plan.protocol.asks_model
    subtitle = (
        f"{manifest.data.questions or 0} questions from {manifest.data.name or plan.data.data}, "
        f"{readout}seed {plan.data.seed}. {LEGEND}"
    )
    title = plan.protocol.title + f": {manifest.model_name}" * plan.protocol.asks_model
    write_page(folder.report_path, title, subtitle, blocks, figures)


def _blocks(folder: RunFolder, manifest: Manifest, protocol: Protocol, summaries: Summaries) -> Iterator[Block]:
    first = next(iter(summaries.values()))
    yield from map(Alert, [*run_warnings(manifest), *protocol.warnings(), *leak_warnings(first.at("blind_floor").tree)])
    for agent, summary in summaries.items():
        yield from map(Alert, agent_warnings(agent, summary))
    yield lead_table(protocol.columns(), summaries, MINUS_FIRST)
    yield from (Verdict(text, agent) for agent, summary in summaries.items() if (text := protocol.verdict(summary)))
    breakdowns = protocol.breakdowns()
    if not any(breakdown.in_terminal for breakdown in breakdowns):
        yield headline_table(protocol.columns(), summaries)
    opening = max(1, len(list(takewhile(lambda each: each.in_terminal, breakdowns))))
    for breakdown in breakdowns[:opening]:
        yield from breakdown_blocks(breakdown, summaries)
    yield lead_table(protocol.columns(), summaries, LEAD)
    yield floor_table(first.at("blind_floor").tree)
    yield from protocol.extra_blocks(folder, summaries)
    if breakdowns[opening:]:
        yield Heading("In detail")
    for breakdown in breakdowns[opening:]:
        yield from breakdown_blocks(breakdown, summaries)
    yield Heading("How answers were read")
    yield from _reading_tables(summaries)
    if manifest.data.private:
        yield Text("Transcripts are left out: the authors of these questions ask that they stay unpublished.")
    else:
        yield from _examples(folder, protocol, summaries)
        yield from browser_blocks(folder, protocol, list(summaries))
    yield Heading("About this run")
    yield from map(Text, [*spending_sentences(manifest), *manifest.notes])
    for path in sorted(folder.path.glob(f"{PILOTS}/*/manifest.json")):
        yield from (Text(f"In a pilot, {text}") for text in spending_sentences(Manifest.read(path)))
    yield _record(manifest)


def _reading_tables(summaries: Summaries) -> Iterator[Table]:
    def failures(summary: Summary, part: str) -> Cell | None:
        return failure_cell(summary.parts[part]["failures"]) if part in summary.parts else None

    parts = {part: part for summary in summaries.values() for part in summary.parts}
    yield agent_table("Trials without an answer", parts, summaries, failures)
    for key, title, note in (
        ("forced", "Forced replies", "The share of replies that reached the cap and were then asked for their answer."),
        ("letter_mass", "Probability on the letters", "The mean probability that the options' letters held together."),
    ):
        cells: defaultdict[tuple[str, str], dict[str, Cell]] = defaultdict(dict)
        for agent, summary in summaries.items():
            for part, conditions in summary.readout.items():
                for condition in conditions:
                    if (figure := summary.figure("readout", part, condition, key))["n"]:
                        cells[part, condition][agent] = percent(figure)
        agents = [agent for agent in summaries if any(agent in row for row in cells.values())]
        rows: list[Row] = [[*where, *(row.get(agent, "") for agent in agents)] for where, row in cells.items()]
        yield Table(title, ["Part", "Condition", *agents], rows, note)


def _examples(folder: RunFolder, protocol: Protocol, summaries: Summaries) -> list[Block]:
    """The first few of each kind, from different clusters."""
    found: defaultdict[tuple[str, str], dict[str, Block]] = defaultdict(dict)
    first_part = protocol.parts(folder)[0].name
    for agent in summaries if type(protocol).example is not Protocol.example else ():
        for trial in folder.trials(agent, first_part):
            if not trial.question.private and (example := protocol.example(trial)):
                kind, title = example
                if len(found[agent, kind]) < _EXAMPLES:
                    found[agent, kind].setdefault(trial.cluster, Transcript(f"{agent}. {kind}: {title}", trial))
    return [Heading("Examples"), *(block for kind in found.values() for block in kind.values())] if found else []


def _record(manifest: Manifest) -> Table:
    facts = {
        **manifest.settings,
        **{f"model {key}": value for key, value in manifest.model.items()},
        "data hash": manifest.data.digest,
        **manifest.environment,
        **{f"{agent} system prompt": version.system_prompt for agent, version in manifest.versions.items()},
        "seconds waiting for models": round(manifest.seconds) or None,
        **manifest.libraries,
    }
    return name_value_table("Settings and record", {key.replace("_", " "): value for key, value in facts.items()})
