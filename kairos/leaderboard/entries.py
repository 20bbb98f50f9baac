"""A leaderboard's rows, read from manifests and summaries alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from kairos.core.breakdown import Column
from kairos.core.plan import Plan, changeable
from kairos.errors import KairosError
from kairos.metrics.failures import faults
from kairos.records.summary import Failures, Figure, Summary
from kairos.reports.warnings import agent_warnings, disqualifications, run_warnings
from kairos.runs.summaries import compute_summaries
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
    terms: dict[str, object]
    columns: list[Column]

    def figure(self, title: str) -> Figure | None:
        """None for a column that the agent has not played."""
        paths = [column.path for column in self.columns if column.title == title and self.summary.has(*column.path)]
        return self.summary.figure(*paths[0]) if paths else None

    @property
    def unranked(self) -> str:
        """Why the row gets no rank, if it gets none whatever its figures."""
        if self.summary.pending:
            return "unfinished"
        uncorrected = not self.summary.has("pairing") and self.unanswered
        return "unranked" if uncorrected or disqualifications(self.manifest) else ""

    @property
    def unanswered(self) -> int:
        """At any stage, and without the control."""
        return sum(sum(faults(part).values()) for part in self._failures) + self._lost

    @property
    def trials(self) -> int:
        return sum(part["trials"] for part in self._failures) + self._lost

    @property
    def abstained(self) -> int:
        return sum(part["abstained"] for part in self._failures)

    @property
    def missing_share(self) -> float:
        return (self.unanswered + self.abstained) / max(1, self.trials)

    @property
    def _lost(self) -> int:
        """An earlier release's summary has no count, so each question lost at the build stands for one trial."""
        return self.summary.lost or self.manifest.build.get("questions_left_out", 0)

    @property
    def _failures(self) -> list[Failures]:
        """The total in an earlier release's summary counts the control too."""
        groups = self.summary.at("tests").tree or self.summary.at("by", "behaviour").tree
        if self.summary.has("pairing") or not groups:
            return [self.summary.failures]
        return [group["failures"] for group in groups.values()]

    def warnings(self) -> list[str]:
        """What may make this row's figures misleading."""
        return [*run_warnings(self.manifest), *agent_warnings(self.agent, self.summary)]


@dataclass
class Found:
    entries: list[Entry] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each run or agent that could not be listed."""


def terms_of(manifest: Manifest, summary: Summary) -> dict[str, object]:
    """Everything that two runs must share for their figures to be comparable."""
    plan = Plan.stored(manifest)
    own, content = plan.protocol.settings, summary.tree.get("episodes_hash")
    wrote = plan.decoding.readout == "generate" or manifest.usage.get("completion_tokens")
    unused = () if wrote else ("max_tokens", "thinking_budget", "force_answers")
    return {
        "protocol": plan.protocol_name,
        "data hash": manifest.data.digest,
        "questions": manifest.data.questions,
        "seed": plan.data.seed,
        # Whether a model reasons, and between which tags, are facts about the model, not terms of the test.
        **plan.decoding.model_dump(mode="json", exclude={"think_tags", "reasoning_model", *unused}),
        **own.model_dump(
            mode="json", exclude={*changeable(type(own)), *(plan.protocol.peer_settings if content else ())}
        ),
        # The streams that were built, since the default has changed.
        **({"seeds": plan.protocol.stream_count()} if "seeds" in type(own).model_fields else {}),
        **({"temperature": 1.0} if manifest.environment.get("own_temperature") else {}),
        **({"peers' advice hash": content} if content else {}),
    }


def differences(these: dict[str, object], those: dict[str, object]) -> list[str]:
    return [
        f"{key.replace('_', ' ')} is {spell_term(key, these.get(key))}, not {spell_term(key, those.get(key))}"
        for key in these | those
        if these.get(key) != those.get(key)
    ]


def spell_term(key: str, value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value)) or "none"
    if value is None:
        return "unset"
    return str(value)[:8] if key.endswith(" hash") else str(value).lower() if isinstance(value, bool) else str(value)


def find_entries(paths: Iterable[str | Path]) -> Found:
    found = Found()
    for folder in find_runs(paths):
        try:
            _read(folder, found)
        except KairosError as error:
            found.left_out.append(f"{folder.path}: {error}")
    return found


def current_summaries(folder: RunFolder) -> dict[str, Summary]:
    """Those that an earlier release wrote are computed again, where the trials are at hand. Nothing is written."""
    summaries = {agent: folder.summary(agent) for agent in folder.agents()}
    outdated = [agent for agent, each in summaries.items() if not each.has("pairing") and folder.parts_played(agent)]
    return summaries | dict(compute_summaries(folder, Plan.stored(folder.manifest()).protocol, outdated))


def _read(folder: RunFolder, found: Found) -> None:
    manifest, agents = folder.manifest(), folder.agents()
    protocol, summaries = Plan.stored(manifest).protocol, current_summaries(folder)
    only_built = folder.built and not (folder.path / "results").exists()  # As a training run's episodes are.
    if not (manifest.agents or only_built):
        found.left_out.append(f"{folder.path}: it has no results yet. Run its command again.")
    model = model_label(manifest)
    for agent in manifest.agents:
        if agent not in agents:
            found.left_out.append(f"{folder.path}: {agent} has not finished. Run its command again.")
            continue
        summary, terms = summaries[agent], terms_of(manifest, summaries[agent])
        found.entries.append(
            Entry(folder.path, manifest, agent, summary, model, protocol.title, terms, protocol.columns())
        )


def renamed(found: Found, pairs: Iterable[str]) -> Found:
    """Each is OLD=NEW, and an agent's old name may itself hold an equals sign."""
    known, names = {name for entry in found.entries for name in (entry.model, entry.agent)}, {}
    for pair in pairs:
        old = max((name for name in known if pair.startswith(f"{name}=")), key=len, default="")
        if not (old and (new := pair[len(old) + 1 :].strip())):
            raise KairosError(f"Write --rename as OLD=NEW, where OLD is one of: {', '.join(sorted(known))}.")
        names[old] = new
    entries = [replace(e, model=names.get(e.model, e.model), agent=names.get(e.agent, e.agent)) for e in found.entries]
    return replace(found, entries=entries)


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
