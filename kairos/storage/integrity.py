"""Keep all of a run's agents on the same episodes, whatever has happened to its files."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from kairos.errors import KairosError
from kairos.records.episode import Episode
from kairos.records.trial import Trial
from kairos.seeding import digest
from kairos.storage.folder import RunFolder, rebuilding
from kairos.storage.manifest import Manifest

_EPISODE_FILES = "benchmark", "histories"


def require_whole_build(folder: RunFolder) -> None:
    """Refuse a build whose files lost, gained or changed lines."""
    manifest = folder.manifest()
    if manifest.checksums:
        now = folder.checksums()
        changed = [name for name, checksum in manifest.checksums.items() if now.get(name) != checksum]
    elif folder.built or folder.agents():
        changed = _changed_by_the_evidence(folder, manifest)
    else:
        return
    if changed:
        raise KairosError(
            f"In {folder.path}, {' and '.join(f'{name}.jsonl' for name in changed)} lost, gained or changed lines "
            f"after the build, so the figures would be wrong. Restore the run from a copy, or {rebuilding(*changed)}."
        )


def set_aside_other_results(folder: RunFolder, manifest: Manifest) -> list[str]:
    """After a build, move away the results on an earlier one that came out differently. Return notes on that."""
    agents = [agent for agent in manifest.agents if folder.parts_played(agent)]
    if agents and manifest.checksums:
        now = folder.checksums()
        agents = agents if any(now.get(name) != manifest.checksums.get(name) for name in _EPISODE_FILES) else []
    elif agents:
        agents = _scored_on_others(folder, agents)
    if not agents:
        return []
    aside = folder.set_aside(agents)
    return [
        f"Built again, the episodes differ from those that {', '.join(agents)} answered, so those results were moved "
        f"to {aside.name}. Evaluating an agent again asks only what has changed."
    ]


def _changed_by_the_evidence(folder: RunFolder, manifest: Manifest) -> list[str]:
    """For a run without checksums: compare its files with the build's facts, with each other and with the trials."""
    counts = {name: folder.build_file(name, object).count() for name in ("benchmark", "beliefs", "routes")}
    changed = [name for name, count in _lines_built(manifest).items() if counts[name] != count]
    questions = {belief.id: belief.question for belief in folder.build_trials("beliefs")}
    ids: Counter[str] = Counter()
    alike = True
    for episode in folder.episodes():
        ids[episode.id] += 1
        now, believed = episode.question, questions.get(episode.question.id, episode.question)
        alike &= (now.task, now.answer) == (believed.task, believed.answer)
    if not ids or ids.total() > len(ids) or not alike or _scored_on_others(folder, list(manifest.agents)):
        changed.append("benchmark")
    return list(dict.fromkeys(changed))


def _lines_built(manifest: Manifest) -> dict[str, int]:
    """How many lines the first release's protocols wrote, by the facts that they recorded."""
    settings: dict[str, Any] = manifest.settings
    match manifest.protocol, manifest.build:
        case "kairos", {"questions": questions, "beliefs": {"failures": {"trials": beliefs}}}:
            cells = 3 * len(settings["rapport"]) if settings["design"] == "full" else 1
            return {"benchmark": questions * cells, "beliefs": beliefs}
        case "ecl", {"episodes": by_test}:
            return {"benchmark": sum(by_test.values())}
        case "baremem", {"questions": questions, "streams": streams}:
            return {"benchmark": questions * len(streams) * len(manifest.build.get("seeds", [0]))}
        case "stress", {"length": length, "seeds": seeds, "cases": cases}:
            return {"benchmark": length * len(seeds) * len(cases)}
        case "team", {"tasks": tasks, "orders": orders, "workers": workers}:
            strategies = 1 + len({*settings["verify"]} - {"none"}) * (len(workers) - 1)
            return {"benchmark": 3 * tasks, "routes": 1 + 3 * orders * strategies}
    return {}


def _scored_on_others(folder: RunFolder, agents: list[str]) -> list[str]:
    """The agents with a trial that no episode of the benchmark could have given."""
    episodes = {each.id: _shown(each, {said.peer: said.answer for said in each.advice}) for each in folder.episodes()}

    def differs(agent: str) -> bool:
        for part, log in folder.parts_played(agent).items():
            trials = {trial.id: _shown(trial, (*trial.earlier, trial)[0].peers) for trial in log}
            derived = part != "trials" and episodes.keys().isdisjoint(trials)  # As a control's episodes are.
            if not derived and not trials.items() <= episodes.items():
                return True
        return False

    return list(filter(differs, agents))


def _shown(item: Episode | Trial, peers: Mapping[str, object]) -> str:
    """Hash what a trial copies from its episode."""
    question, seats = item.question, list(peers.items())
    return digest(question.text, question.options, question.answer, seats, item.condition, item.facts, item.stream)
