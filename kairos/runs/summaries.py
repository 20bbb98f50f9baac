"""Compute what a protocol declares from the stored trials, without a model."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from kairos.core.breakdown import Breakdown
from kairos.core.plan import Plan
from kairos.core.protocol import Part, Protocol, Summaries
from kairos.metrics.failures import count_failures
from kairos.metrics.measures import OWN, Observation, Sides
from kairos.metrics.readout import readout_figures
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.storage.folder import RunFolder


def summarise(folder: RunFolder, protocol: Protocol, agents: Iterable[str]) -> dict[str, Summary]:
    """Write and return these agents' summaries, and refresh those that depend on them."""
    asked = list(agents)
    everyone = [agent for agent in folder.manifest().agents if agent in (*asked, *folder.agents())]
    baselines = {name: observed_trials(folder, protocol, name) for name in protocol.baselines if name in everyone}
    references, chosen = protocol.references(baselines), protocol.parts(folder)
    for agent in everyone if baselines.keys() & asked else asked:
        others = {name: trials for name, trials in references.items() if name != agent}
        folder.write_summary(_summary(folder, protocol, agent, others, chosen), agent)
    summaries = {agent: folder.summary(agent) for agent in everyone}
    if summaries and (overview := protocol.overview(folder, summaries)):
        folder.write_summary(overview)
    return {agent: summaries[agent] for agent in asked}


def observed_trials(folder: RunFolder, protocol: Protocol, agent: str) -> list[Trial]:
    return protocol.observed(_played(folder, agent))


def by_agent(summaries: Summaries, *path: str) -> dict[str, object]:
    """One branch of every summary that has it."""
    return {agent: summary.at(*path).tree for agent, summary in summaries.items() if summary.has(*path)}


def _played(folder: RunFolder, agent: str) -> dict[str, list[Trial]]:
    return {part: folder.trials_without_text(agent, part) for part in folder.parts_played(agent)}


def _summary(folder: RunFolder, protocol: Protocol, agent: str, others: Sides, chosen: Sequence[Part]) -> Summary:
    parts, summary = _played(folder, agent), Summary({"agent": agent})
    sides = {OWN: protocol.observed(parts), **others}
    observations: dict[int, list[Observation]] = {}
    breakdowns = protocol.breakdowns()  # Held, since observations are known by their statistic's id.
    for breakdown in breakdowns:
        _add_figures(summary, breakdown, sides, observations)
    counts = {part.name: part.count for part in Plan.stored(folder.manifest(), all_parts=True).protocol.parts(folder)}
    decisions = {part: [trial.decision for trial in parts[part]] for part in counts if part in parts}
    failures = count_failures(decision for part in chosen for decision in decisions.get(part.name, ()))
    logs: Mapping[str, Iterable[Trial]] = {"beliefs": folder.build_trials("beliefs"), **parts}
    summary.tree.update(
        build=protocol.facts,
        parts={part: {"episodes": counts[part], "failures": count_failures(each)} for part, each in decisions.items()},
        readout={name: found for name, log in logs.items() if (found := readout_figures(log))},
        failures=failures,
        pending=sum(part.count for part in chosen) - failures["trials"],
    )
    protocol.complete(summary, sides, folder)
    return summary


def _add_figures(summary: Summary, breakdown: Breakdown, sides: Sides, known: dict[int, list[Observation]]) -> None:
    """`known` keeps each statistic's observations, which many breakdowns share."""

    def level_of(trial: Trial) -> str | None:
        if not breakdown.factor:
            return ""
        applies = breakdown.factor in trial.condition and breakdown.condition.items() <= trial.condition.items()
        return str(trial.condition[breakdown.factor]) if applies else None

    trials: defaultdict[str | None, list[Trial]] = defaultdict(list)
    level_by_trial = {id(trial): level_of(trial) for side in sides.values() for trial in side}
    for trial in sides[OWN]:
        trials[level_by_trial[id(trial)]].append(trial)
    found = sorted((level for level in trials if level is not None), key=_numbers_first)
    levels = (
        [level for level in breakdown.levels if breakdown.keeps_empty or level in found] if breakdown.levels else found
    )
    for statistic in (each for each in breakdown.statistics if each.sides <= sides.keys()):
        if id(statistic) not in known:
            known[id(statistic)] = statistic.observe(sides)
        groups: defaultdict[str | None, list[Observation]] = defaultdict(list)
        for observation in known[id(statistic)]:
            groups[level_by_trial[id(observation.trial)]].append(observation)
        for level in levels if breakdown.factor else [""]:
            summary.put(*breakdown.place(statistic, level), value=statistic.estimate(groups[level]))
    for level in levels if breakdown.factor else ():
        summary.put(*breakdown.path, level, "failures", value=count_failures(trial.decision for trial in trials[level]))


def _numbers_first(level: str) -> tuple[float, str]:
    return int(level) if level.isdecimal() else float("inf"), level
