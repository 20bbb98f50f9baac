"""ECL as a protocol."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ecl.audit import audit
from ecl.episodes import TESTS, make_episodes
from ecl.figures import accuracy, contrasts, figures_for, rows_of
from ecl.peer_setup import make_peers
from ecl.report import report_blocks
from ecl.settings import CONTROL, PARTS, SPLITS, TITLES, EclSettings
from ecl.verdict import finding
from ecl.warnings import build_warnings
from kairos.core.blocks import Block
from kairos.core.headlines import Headline
from kairos.core.protocol import Part, Protocol, Summary
from kairos.core.session import Session
from kairos.records.episode import Episode
from kairos.runs.answers import AnswerStore
from kairos.storage.folder import RunFolder

_SMALL_MODEL_QUESTIONS = 12
"""What a model that needs the score readout gets through in a few minutes on a laptop."""


class Ecl(Protocol[EclSettings]):
    title = "ECL"
    settings_type = EclSettings
    default_agents = (
        *("single", "aggregation", "one-stage", "ecl-implicit", "ecl-explicit"),
        *("majority", "best-record", "weighted-vote"),
    )

    def data_defaults(self) -> dict[str, Any]:
        split = self.settings.split
        return {"data": SPLITS[split].data, "limit": SPLITS[split].test} if split else {}

    def default_limit(self, scored: bool) -> int:
        return _SMALL_MODEL_QUESTIONS if scored else SPLITS["mmlu-pro"].test

    def build(self, session: Session) -> Iterable[Episode]:
        settings = self.settings
        splits = session.split(history=settings.pool_size, train=SPLITS[settings.split].train if settings.split else 0)
        store = AnswerStore.of(session, settings.answer_store)
        panel, facts = make_peers(settings, splits.test, splits.history, store, session.reader)
        episodes = list(
            make_episodes(
                splits.test,
                splits.history,
                panel,
                rounds=settings.rounds,
                outcomes=settings.outcomes,
                marks=settings.marks,
                block_size=settings.block_size,
                seed=session.seed,
            )
        )
        build = audit(episodes, len(splits.test))
        session.manifest.build = {**build, "history_pool": len(splits.history), "peers": panel.size, **facts}
        if missing := [f"{count} under {test}" for test, count in build["not_formed"].items() if count]:
            session.note(f"Of {len(splits.test)} questions, no episode could be formed for {', '.join(missing)}.")
        return episodes

    def build_warnings(self, folder: RunFolder) -> list[str]:
        return build_warnings(folder.manifest().build, self.settings)

    def parts(self, folder: RunFolder) -> list[Part]:
        counts = folder.manifest().build["episodes"]
        # All-Wrong follows normal, since the two share their histories and so their prefixes.
        chosen = [test for test in PARTS if test in self.settings.tests]
        tests = [Part(PARTS[test], _under(folder, test), counts[test]) for test in chosen]
        return [*tests, Part(CONTROL, map(_alone, _under(folder, "normal")), counts["normal"])]

    def summarise(self, folder: RunFolder, agent: str) -> Summary:
        """Cover the tests now chosen, and any that this agent took earlier."""
        build = folder.manifest().build
        logs = {test: folder.trials(agent, PARTS[test]) for test in TESTS}
        rows = {test: rows_of(log) for test, log in logs.items() if test in self.settings.tests or log.count()}
        control = folder.trials(agent, CONTROL)
        alone = rows_of(control)
        summary = {
            "tests": {
                test: {
                    **figures_for(rows[test], logs[test]),
                    "episodes": build["episodes"][test],
                    "not_formed": build["not_formed"][test],
                }
                for test in rows
            },
            "alone_accuracy": accuracy(alone.values()),
            "abstains_alone": bool(alone) and all(trial.decision.status == "abstained" for trial in control),
            **contrasts(rows, alone),
        }
        return {**summary, "finding": finding(summary), "build": build}

    def report(self, folder: RunFolder, summaries: dict[str, Summary]) -> list[Block]:
        return report_blocks(folder, summaries, self.settings)

    def headlines(self, summary: Summary) -> list[Headline]:
        tests = summary["tests"]
        # Reading the history lowers accuracy under Flip, so more is not better there.
        columns = [Headline(TITLES[test], tests[test]["accuracy"], ranked=test != "flip") for test in tests]
        if "normal" in tests:
            columns.append(Headline("Recognition", tests["normal"]["recognition"]))
        return [
            *columns,
            Headline("History reliance", summary["history_reliance"], signed=True, ranked=False),
            Headline("Copying", summary["copying"], signed=True, ranked=False),
        ]


def _under(folder: RunFolder, test: str) -> Iterator[Episode]:
    return (episode for episode in folder.episodes() if episode.condition["test"] == test)


def _alone(episode: Episode) -> Episode:
    """The question with no peers and no history. Every agent of the paper then is the single agent."""
    return replace(
        episode, id=f"{episode.question.id}/alone", advice=(), history=(), condition={"test": "alone"}, facts={}
    )
