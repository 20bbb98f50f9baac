"""Compute what a protocol declares from the stored trials, without a model."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from statistics import fmean
from typing import cast

from kairos.agents.base import Agent
from kairos.core.breakdown import Breakdown, key_for
from kairos.core.plan import Plan
from kairos.core.protocol import Part, Protocol, Summaries
from kairos.metrics.blind import Floor, blind_floor
from kairos.metrics.failures import count_failures
from kairos.metrics.measures import OWN, Observation, Sides, difference_from, figure_of
from kairos.metrics.pairing import pairing_record
from kairos.metrics.readout import readout_figures
from kairos.records.episode import Episode, Exchange
from kairos.records.summary import LEAD, MINUS_FIRST, Summary
from kairos.records.trial import NEVER_PUT, Trial, without_text
from kairos.registry import registry
from kairos.runs.runner import trial_of
from kairos.seeding import digest
from kairos.storage.folder import RunFolder

_OTHER = "the other agent"


def summarise(folder: RunFolder, protocol: Protocol, agents: Iterable[str]) -> dict[str, Summary]:
    """Write and return these agents' summaries, and refresh those that depend on them."""
    asked = list(agents)
    everyone = [agent for agent in folder.manifest().agents if agent in (*asked, *folder.agents())]
    needed = {*everyone[:1], *protocol.baselines, *map(baseline_of, everyone)}
    firsts = {folder.summary(agent).tree.get("first_agent") for agent in everyone if agent not in asked}
    outdated = needed & {*asked} or firsts - {None, *everyone}
    for agent, summary in compute_summaries(folder, protocol, everyone if outdated else asked):
        folder.write_summary(summary, agent)
    summaries = {agent: folder.summary(agent) for agent in everyone}
    if summaries and (overview := protocol.overview(folder, summaries)):
        folder.write_summary(overview)
    return {agent: summaries[agent] for agent in asked}


def compute_summaries(folder: RunFolder, protocol: Protocol, agents: Sequence[str]) -> Iterator[tuple[str, Summary]]:
    if not agents:
        return
    played = [name for name in protocol.baselines if folder.parts_played(name)]
    references = protocol.references({name: observed_trials(folder, protocol, name) for name in played})
    shared: dict[str, object] = {"build": protocol.facts, "blind_floor": blind_floors(folder, protocol)}
    if protocol.peer_settings:
        shared["episodes_hash"] = _content_hash(folder.episodes())
    first = next((name for name in folder.manifest().agents if folder.parts_played(name)), "")
    first_trials = cache(partial(observed_trials, folder, protocol, first))
    for agent in agents:
        summary = Summary({"agent": agent, **shared})
        others = {name: trials for name, trials in references.items() if name != agent}
        if (baseline := baseline_of(agent)) and folder.parts_played(baseline):
            others[baseline] = others.get(baseline) or observed_trials(folder, protocol, baseline)
            summary.put("baseline", value=baseline)
        if agent != first:
            summary.put("first_agent", value=first)
        _fill(summary, folder, protocol, others, first_trials)
        yield agent, summary


def observed_trials(folder: RunFolder, protocol: Protocol, agent: str) -> list[Trial]:
    return protocol.observed(_parts(folder, protocol, agent))


def blind_floors(folder: RunFolder, protocol: Protocol) -> dict[str, Floor]:
    levels: defaultdict[str, list[Episode]] = defaultdict(list)
    for episode in folder.episodes() if protocol.blind_by else ():
        levels[f"{protocol.blind_by} {episode.condition[protocol.blind_by]}"].append(episode)
    return {level: floor for level, episodes in levels.items() if (floor := blind_floor(episodes))}


def by_agent(summaries: Summaries, *path: str) -> dict[str, object]:
    """One branch of every summary that has it."""
    return {agent: summary.at(*path).tree for agent, summary in summaries.items() if summary.has(*path)}


def _all_parts(folder: RunFolder) -> list[Part]:
    return Plan.stored(folder.manifest(), all_parts=True).protocol.parts(folder)


def _parts(folder: RunFolder, protocol: Protocol, agent: str) -> dict[str, list[Trial]]:
    """The beliefs and every part that the agent has begun, with stand-ins for the episodes that are pending."""
    parts, begun = {"beliefs": without_text(folder.build_trials("beliefs"))}, folder.parts_played(agent)
    for part in (part for part in _all_parts(folder) if part.name in begun):
        trials = parts[part.name] = without_text(begun[part.name])
        pending = len(trials) < part.count
        learned = bool(trials and trials[0].stream) and _may_learn(agent)
        played = {trial.id for trial in trials} if pending else set()
        reveals: defaultdict[str | None, list[int]] = defaultdict(list)
        for episode in part.episodes if pending or learned else ():
            reveals[episode.stream].append(len(episode.reveals))
            if pending and episode.id not in played:
                trials.append(_stand_in(episode))
        if learned:
            shares = {stream: fmean(counts) for stream, counts in reveals.items()}
            trials[:] = (replace(t, verified=shares[t.stream]) if 0 < shares[t.stream] < 1 else t for t in trials)
    if protocol.stream_count() == 1 and not _may_learn(agent):
        # A stream matters only through what is learned along it. A learner's one stream gives no interval at all.
        return {name: [replace(t, stream=None) if t.stream else t for t in trials] for name, trials in parts.items()}
    return parts


def _stand_in(episode: Episode) -> Trial:
    return trial_of(episode, [Exchange(episode.situation, NEVER_PUT)], run_code=False)


def _type_of(agent: str) -> type[Agent] | None:
    name = re.split("[+@]", agent)[0]
    return cast(type[Agent], registry().load("agents", name)) if name in registry().agents else None


def _may_learn(agent: str) -> bool:
    return not (known := _type_of(agent)) or known.learns


def baseline_of(agent: str) -> str:
    """It has the agent's system prompt too."""
    known = _type_of(agent)
    return known.baseline + "".join(agent.partition("@")[1:]) if known and known.baseline else ""


def _content_hash(episodes: Iterable[Episode]) -> str:
    """What the peers say, now and in the histories. Equal advice under other names of pools or models hashes alike."""
    rounds = ((each.id, [*(past.advice for past in each.history), each.advice]) for each in episodes)
    return digest(
        [digest(key, [[(said.peer, said.text) for said in advice] for advice in told]) for key, told in rounds]
    )


def _fill(
    summary: Summary, folder: RunFolder, protocol: Protocol, others: Sides, first: Callable[[], list[Trial]]
) -> None:
    parts = _parts(folder, protocol, summary.tree["agent"])
    sides = {OWN: protocol.observed(parts), **others}
    observations: dict[int, list[Observation]] = {}
    breakdowns = protocol.breakdowns()  # Held, since observations are known by their statistic's id.
    for breakdown in breakdowns:
        add_figures(summary, breakdown, sides, observations)
    columns = [column for column in protocol.columns() if column.statistic.sides <= sides.keys()]
    for branch, key in (LEAD, "baseline"), (MINUS_FIRST, "first_agent"):
        if other := summary.tree.get(key):
            both = {**sides, _OTHER: first() if branch == MINUS_FIRST else sides[other]}
            for column in (column for column in columns if column.statistic.sides == {OWN}):
                figure = figure_of(difference_from(column.statistic, _OTHER), both)
                summary.put(branch, key_for(column.title), value=figure)
    estimates = {column.title: column.statistic.estimate(column.statistic.observe(sides)) for column in columns}
    decisions = {name: [t.decision for t in trials if not t.never_put] for name, trials in parts.items()}
    chosen, begun = protocol.parts(folder), [part for part in _all_parts(folder) if part.name in parts]
    built = protocol.facts.get("questions") or 1
    summary.tree.update(
        parts={part.name: {"episodes": part.count, "failures": count_failures(decisions[part.name])} for part in begun},
        readout={name: found for name, trials in parts.items() if (found := readout_figures(trials))},
        failures=count_failures(each for part in begun if not part.control for each in decisions[part.name]),
        lost=round(protocol.facts.get("questions_left_out", 0) * chosen[0].count / built),
        pending=sum(part.count - len(decisions.get(part.name, ())) for part in chosen),
    )
    protocol.complete(summary, sides, folder)
    summary.put("pairing", value=pairing_record({title: each for title, each in estimates.items() if each}))


def add_figures(summary: Summary, breakdown: Breakdown, sides: Sides, known: dict[int, list[Observation]]) -> None:
    """`known` keeps each statistic's observations, which many breakdowns share."""

    def level_of(trial: Trial) -> str | None:
        if not breakdown.factor:
            return ""
        applies = breakdown.factor in trial.condition and breakdown.condition.items() <= trial.condition.items()
        return str(trial.condition[breakdown.factor]) if applies else None

    trials: defaultdict[str | None, list[Trial]] = defaultdict(list)
    level_by_trial = {id(trial): level_of(trial) for side in sides.values() for trial in side}
    for trial in (trial for trial in sides[OWN] if not trial.never_put):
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
            summary.put(*breakdown.place(statistic, level), value=statistic.figure(groups[level]))
    for level in levels if breakdown.factor else ():
        summary.put(*breakdown.path, level, "failures", value=count_failures(trial.decision for trial in trials[level]))


def _numbers_first(level: str) -> tuple[float, str]:
    return int(level) if level.isdecimal() else float("inf"), level
