"""A leaderboard's rows, read from manifests and summaries alone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kairos.errors import KairosError
from kairos.metrics.failures import FAULTS
from kairos.protocols.base import Summary
from kairos.protocols.headlines import Headline
from kairos.runs.finding import find_runs, model_label
from kairos.runs.folder import RunFolder
from kairos.runs.plan import Plan
from kairos.settings import MAY_CHANGE

_STAGES = "before", "after"
"""The names of a training run's two evaluations."""


@dataclass(eq=False)
class Entry:
    """One agent in one run."""

    path: Path
    manifest: dict[str, Any]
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


@dataclass
class Found:
    entries: list[Entry] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each run or agent that could not be listed."""


def terms_of(manifest: dict[str, Any]) -> dict[str, Any]:
    """Everything that two runs must share for their figures to be comparable."""
    plan = Plan.stored(manifest)
    own = plan.protocol.settings
    fixed = {key for key, each in type(own).model_fields.items() if each.json_schema_extra != MAY_CHANGE}
    return {
        "protocol": plan.protocol_name,
        "data hash": manifest["data"].get("digest"),
        "questions": manifest["data"].get("questions"),
        "seed": plan.data.seed,
        # Which tags a model puts around its reasoning is a fact about the model, not a term of the test.
        **plan.decoding.model_dump(mode="json", exclude={"think_tags"}),
        **own.model_dump(mode="json", include=fixed),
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
    thinking = {None: "", True: " (thinking)", False: " (not thinking)"}[manifest["settings"].get("thinking")]
    only_built = folder.built and not (folder.path / "results").exists()  # As a training run's episodes are.
    if not (manifest["agents"] or only_built):
        found.left_out.append(f"{folder.path}: it has no results yet. Run its command again.")
    for agent in manifest["agents"]:
        if agent not in agents:
            found.left_out.append(f"{folder.path}: {agent} has not finished. Run its command again.")
            continue
        summary = folder.summary(agent)
        headlines = {headline.title: headline for headline in protocol.headlines(summary)}
        model = model_label(manifest) + thinking
        found.entries.append(Entry(folder.path, manifest, agent, summary, model, protocol.title, terms, headlines))


def distinct_names(entries: list[Entry]) -> dict[Entry, str]:
    """Name each row's model, adding as much of its folder as tells equal names apart."""
    names = {entry: entry.model for entry in entries}
    for depth in range(1, max(len(entry.path.resolve().parts) for entry in entries) + 1):
        uses = Counter((name, entry.agent) for entry, name in names.items())
        for entry in [entry for entry, name in names.items() if uses[name, entry.agent] > 1]:
            names[entry] = f"{entry.model} ({'/'.join(entry.path.resolve().parts[-depth:])})"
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
    base = {key: value for key, value in after.manifest["model"].items() if key != "adapter"}
    bases = [entry for entry in others if entry.manifest["model"] == base]
    return bases[0] if bases and "adapter" in after.manifest["model"] else None
