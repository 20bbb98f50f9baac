"""A leaderboard's rows, read from manifests and summaries alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kairos.core.headlines import Headline
from kairos.core.plan import Plan, changeable
from kairos.core.protocol import Summary
from kairos.errors import KairosError
from kairos.metrics.failures import FAULTS, LOUD_SHARE, failure_warning
from kairos.metrics.readout import readout_warnings
from kairos.reports.warnings import run_warnings
from kairos.storage.finding import find_runs, model_key, model_label, short_names
from kairos.storage.folder import RunFolder
from kairos.storage.manifest import Manifest

_STAGES = "before", "after"
"""The names of a training run's two evaluations."""


@dataclass(eq=False)
class Entry:
    """One agent in one run."""

    path: Path
    manifest: Manifest
    agent: str
    summary: Summary
    model: str
    title: str
    """The protocol's."""
    terms: dict[str, Any]
    headlines: dict[str, Headline]

    @property
    def pending(self) -> int:
        return int(self.summary["pending"])

    @property
    def unanswered(self) -> int:
        return sum(self.summary["failures"][fault] for fault in FAULTS)

    @property
    def abstained(self) -> int:
        return int(self.summary["failures"]["abstained"])

    @property
    def trials(self) -> int:
        return int(self.summary["failures"]["trials"])

    def warnings(self) -> list[str]:
        """What may make this row's figures misleading."""
        failures = failure_warning(self.summary["failures"], self.agent)
        if not failures and "social_failures" in self.summary:  # Pooled with a clean control, they can pass unnoticed.
            failures = failure_warning(self.summary["social_failures"], f"{self.agent}, among peers")
        beliefs = self.manifest.build.get("beliefs")
        texts = [
            *run_warnings(self.manifest),
            self.pending and f"{self.agent}: {self.pending} episodes are pending, so its figures cover only the rest.",
            failures,
            beliefs and failure_warning(beliefs["failures"], "Answering alone"),
            *readout_warnings(self.summary.get("readout", {}), self.agent, LOUD_SHARE),
        ]
        return [text for text in texts if isinstance(text, str)]


@dataclass
class Found:
    entries: list[Entry] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each run or agent that could not be listed."""


def terms_of(manifest: Manifest) -> dict[str, Any]:
    """Everything that two runs must share for their figures to be comparable."""
    plan = Plan.stored(manifest)
    own = plan.protocol.settings
    wrote = plan.decoding.readout != "score" or manifest.usage.get("completion_tokens")
    unused = () if wrote else ("max_tokens", "thinking_budget", "force_answers")
    return {
        "protocol": plan.protocol_name,
        "data hash": manifest.data.digest,
        "questions": manifest.data.questions,
        "seed": plan.data.seed,
        # Whether a model reasons, and between which tags, are facts about the model, not terms of the test.
        **plan.decoding.model_dump(mode="json", exclude={"think_tags", "reasoning_model", *unused}),
        **own.model_dump(mode="json", exclude=changeable(type(own))),
    }


def differences(these: dict[str, Any], those: dict[str, Any]) -> list[str]:
    return [
        f"{key.replace('_', ' ')} is {spell_term(key, these.get(key))}, not {spell_term(key, those.get(key))}"
        for key in these | those
        if these.get(key) != those.get(key)
    ]


def spell_term(key: str, value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    if value is None:
        return "unset"
    return str(value)[:8] if key == "data hash" else str(value).lower() if isinstance(value, bool) else str(value)


def find_entries(paths: Iterable[str | Path]) -> Found:
    found = Found()
    for folder in find_runs(paths):
        try:
            _read(folder, found)
        except KairosError as error:
            found.left_out.append(f"{folder.path}: {error}")
    return found


def _read(folder: RunFolder, found: Found) -> None:
    manifest, agents = folder.manifest(), folder.agents()
    protocol, terms = Plan.stored(manifest).protocol, terms_of(manifest)
    only_built = folder.built and not (folder.path / "results").exists()  # As a training run's episodes are.
    if not (manifest.agents or only_built):
        found.left_out.append(f"{folder.path}: it has no results yet. Run its command again.")
    model = model_label(manifest)
    for agent in manifest.agents:
        if agent not in agents:
            found.left_out.append(f"{folder.path}: {agent} has not finished. Run its command again.")
            continue
        summary = folder.summary(agent)
        headlines = {headline.title: headline for headline in protocol.headlines(summary)}
        found.entries.append(Entry(folder.path, manifest, agent, summary, model, protocol.title, terms, headlines))


def distinct_names(entries: list[Entry]) -> dict[Entry, str]:
    """Name each row's model, adding part of its folder where the name alone would stand for two things."""
    namesakes: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        namesakes[entry.model].append(entry)
    names = {}
    for model, rows in namesakes.items():
        clash = len({row.agent for row in rows}) < len(rows) or len({model_key(row.manifest) for row in rows}) > 1
        for row, where in zip(rows, short_names([row.path for row in rows]), strict=True):
            names[row] = f"{model} ({where})" if clash else model
    return names


def trained_from(after: Entry, entries: list[Entry]) -> Entry | None:
    """Find the row that `after` was trained from: its training run's `before`, or else its adapter's base."""
    others = [entry for entry in entries if entry is not after and entry.agent == after.agent]
    parts = after.path.resolve().parts
    if _STAGES[1] in parts:
        at = len(parts) - 1 - parts[::-1].index(_STAGES[1])
        sibling = Path(*parts[:at], _STAGES[0], *parts[at + 1 :])
        if before := next((entry for entry in others if entry.path.resolve() == sibling), None):
            return before
    base = {key: value for key, value in after.manifest.model.items() if key != "adapter"}
    bases = [entry for entry in others if entry.manifest.model == base]
    return bases[0] if bases and "adapter" in after.manifest.model else None
