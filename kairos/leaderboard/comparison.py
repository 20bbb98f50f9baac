"""Compare two agents, or two runs, on the questions that both answered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from kairos.core.plan import Plan
from kairos.errors import KairosError, unknown_name
from kairos.leaderboard.entries import current_summaries, differences, terms_of
from kairos.metrics.influence import ORIGINAL, RESISTANCE, UTILITY
from kairos.metrics.intervals import direction
from kairos.metrics.measures import ACCURACY, OWN, Observation, Sides, Unit, change, figure_of, lead
from kairos.protocols.social import lost_trials
from kairos.questions.content import exact_key
from kairos.records.summary import Figure
from kairos.records.trial import Trial, without_text
from kairos.reports.warnings import run_warnings
from kairos.reports.wording import points
from kairos.runs.summaries import observed_trials
from kairos.storage.finding import model_label
from kairos.storage.folder import EARLIER, RunFolder

_MOST_LEVELS = 12
_FIRST = "A"


@dataclass(frozen=True)
class Side:
    folder: RunFolder
    agent: str

    @classmethod
    def parse(cls, text: str) -> "Side":
        """Read `RUN`, where it has one agent, `RUN:AGENT`, `RUN/results/AGENT` or `RUN/earlier-results-N/AGENT`."""
        path, agent, results = Path(text), "", "results"
        if path.parent.name.startswith((results, EARLIER)) and (path.parent.parent / "manifest.json").exists():
            path, agent, results = path.parent.parent, path.name, path.parent.name
        elif ":" in text and not path.exists():
            run, _, agent = text.rpartition(":")
            path = Path(run)
        folder = RunFolder(path, results)
        agents = folder.agents()
        if not agents:
            raise KairosError(f"{path} has no results yet. Run `kairos evaluate {path}` first.")
        if not agent and len(agents) > 1:
            raise KairosError(f"{path} has several agents ({', '.join(agents)}). Name one, as in {path}:{agents[0]}.")
        if agent and agent not in agents:
            raise unknown_name("agent", agent, agents)
        folder.require_trials("pairing")
        return cls(folder, agent or agents[0])

    @property
    def label(self) -> str:
        return f"{model_label(self.folder.manifest())}, {self.agent} ({self.where})"

    @property
    def where(self) -> Path:
        return self.folder.path if self.folder.results_path.name == "results" else self.folder.results_path

    def parts(self) -> list[str]:
        """The parts that the agent has played, in the protocol's order."""
        every = Plan.stored(self.folder.manifest(), all_parts=True).protocol.parts(self.folder)
        return [part.name for part in every if self.folder.trials(self.agent, part.name).path.exists()]

    def trials(self, part: str) -> list[Trial]:
        return _by_content(without_text(self.folder.trials(self.agent, part)))

    def without_belief(self) -> set[str]:
        """The questions, by content, that were lost at the build."""
        return {exact_key(trial.question) for trial in self.folder.build_trials("beliefs") if trial.correct is None}


@dataclass(frozen=True)
class Difference:
    part: str
    among: str
    first: float
    second: float
    change: Figure
    """Second minus first."""
    unit: Unit = "share"

    @property
    def in_words(self) -> str:
        if self.unit != "number":
            return points(self.change)
        return "{value:+.2f} (95% interval {low:+.2f} to {high:+.2f})".format_map(self.change)


@dataclass(frozen=True)
class Comparison:
    columns: list[Difference]
    """The protocol's leaderboard columns, on the questions that both runs hold."""
    differences: list[Difference]
    """Accuracy, in each part and under each condition."""
    warnings: list[str]

    def findings(self) -> list[str]:
        """The differences that are clear, allowing for their number."""
        tests = len(self.columns) + 1
        overall = direction(self.differences[0].change, tests)
        return [f"{'B' if overall > 0 else 'A'} is more accurate."] * abs(overall) + [
            f"B is {'higher' if way > 0 else 'lower'} than A on “{row.among}”, with a difference of {row.in_words}."
            for row in self.columns
            if (way := direction(row.change, tests))
        ]


def compare(first: Side, second: Side) -> Comparison:
    manifests = first.folder.manifest(), second.folder.manifest()
    if manifests[0].protocol != manifests[1].protocol:
        protocols = " and ".join(manifest.protocol for manifest in manifests)
        raise KairosError(f"These runs follow different protocols ({protocols}). Compare two runs of one.")
    lost = first.without_belief(), second.without_belief()
    result = Comparison(_columns(first, second, *lost), [], [])
    terms = [terms_of(side.folder.manifest(), current_summaries(side.folder)[side.agent]) for side in (second, first)]
    if unlike := differences(*terms):
        result.warnings.append(f"The differences include the effect of other settings: in B, {'; '.join(unlike)}.")
    for name, side in ("A", first), ("B", second):
        if pending := side.folder.summary(side.agent).pending:
            result.warnings.append(f"{name} has {pending} episodes pending, which are not compared.")
        result.warnings.extend(f"{name}: {doubt}" for doubt in run_warnings(side.folder.manifest()))
    parts = first.parts(), second.parts()
    for name, own, other in ("A", parts[0], parts[1]), ("B", parts[1], parts[0]):
        if lone := [part for part in own if part not in other]:
            result.warnings.append(f"Only {name} has these parts, which are not compared: {', '.join(lone)}.")
    for part in (part for part in parts[0] if part in parts[1]):
        a, b = first.trials(part), second.trials(part)
        lost_by_b_alone = {trial.question.id for trial in a} & lost[1]
        unknown = lost_trials(a, manifests[0].build.get("questions_left_out", 0) + len(lost_by_b_alone))
        sides = {OWN: b + unknown, _FIRST: a + unknown}
        pairs = lead(ACCURACY, _FIRST).observe(sides)
        result.warnings.extend(f"{part}: {text}" for text in _pairing_warnings(pairs))
        slices = {"all": pairs, **(_by_belief(sides) if not result.differences else {}), **_by_level(pairs)}
        result.differences.extend(filter(None, (_difference(part, among, chosen) for among, chosen in slices.items())))
    if not result.differences:
        fix = " ".join(["Run both with the same --data and --seed.", *result.warnings])
        raise KairosError(f"These runs answered no question in common. {fix}")
    return result


def _by_content(trials: Iterable[Trial]) -> list[Trial]:
    """Name questions by content: two files may use the same ids, and another seed shuffles the options."""
    return [t if t.never_put else replace(t, question=replace(t.question, id=exact_key(t.question))) for t in trials]


def _columns(first: Side, second: Side, lost_by_a: set[str], lost_by_b: set[str]) -> list[Difference]:
    protocols = [Plan.stored(side.folder.manifest()).protocol for side in (first, second)]
    a, b = (_by_content(observed_trials(s.folder, p, s.agent)) for s, p in zip((first, second), protocols, strict=True))
    # Clusters pair the two sides, so both take the first run's. Lost questions stay, as missing answers.
    clusters = {trial.question.id: trial.cluster for trial in a}
    in_a, in_b = {*clusters, *lost_by_a}, {trial.question.id for trial in b} | lost_by_b
    sides = {
        _FIRST: [trial for trial in a if trial.never_put or trial.question.id in in_b],
        OWN: [
            replace(t, cluster=clusters.get(t.question.id, t.cluster))
            for t in b
            if t.never_put or t.question.id in in_a
        ],
    }
    rows = []
    for column in protocols[0].columns():
        before, after = (figure_of(column.statistic.of(side), sides)["value"] for side in (_FIRST, OWN))
        if before is not None and after is not None:
            gain = figure_of(change(column.statistic, _FIRST, OWN), sides)
            rows.append(Difference("", column.title, before, after, gain, column.statistic.unit))
    return rows


def _pairing_warnings(pairs: Sequence[Observation]) -> Iterator[str]:
    if any(each.other and each.other.trial.id != each.trial.id for each in pairs):
        yield "the runs put their questions under different conditions, so each question is one pair."
    if lost := [each for each in pairs if each.values[0] is None]:
        put = [each for each in lost if not each.trial.never_put]
        in_a = sum(each.other is not None and each.other.values[0] is None for each in put)
        in_b = sum(each.trial.correct is None for each in put)
        at_a_build = f", {len(lost) - len(put)} at a build" * (len(put) < len(lost))
        yield (
            f"{len(lost)} of {len(pairs)} pairs lack an answer, and the intervals cover them "
            f"({in_a} in A, {in_b} in B{at_a_build})."
        )


def _by_belief(sides: Sides) -> dict[str, list[Observation]]:
    if any(trial.was_correct is None for trial in sides[OWN]):
        return {}
    slices = {
        "all, asked alone (original accuracy)": ORIGINAL,
        "both right alone (resistance)": RESISTANCE,
        "both wrong alone (utility)": UTILITY,
    }
    return {among: lead(measure, _FIRST).observe(sides) for among, measure in slices.items()}


def _by_level(pairs: Sequence[Observation]) -> dict[str, list[Observation]]:
    slices = {}
    for factor in dict.fromkeys(factor for each in pairs for factor in each.trial.condition):
        levels = {each.trial.condition[factor] for each in pairs if factor in each.trial.condition}
        # A factor such as confidence belongs to a model, and is no common ground between two.
        common = all(
            each.other and each.other.trial.condition.get(factor) == each.trial.condition.get(factor) for each in pairs
        )
        for level in (
            sorted(levels, key=lambda level: (len(str(level)), str(level)))
            if common and 1 < len(levels) <= _MOST_LEVELS
            else ()
        ):
            slices[f"{factor} {level}"] = [each for each in pairs if each.trial.condition.get(factor) == level]
    return slices


def _difference(part: str, among: str, pairs: Sequence[Observation]) -> Difference | None:
    gain = lead(ACCURACY, _FIRST).figure(pairs)
    if gain["value"] is None:
        return None
    first = fmean(each.other.values[0] or 0.0 for each in pairs if each.other and each.values[0] is not None)
    return Difference(part, among, first, first + gain["value"], gain)
