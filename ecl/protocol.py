"""ECL as a protocol."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import cast

from ecl import measures
from ecl.audit import EclFacts, audit, build_blocks, build_warnings
from ecl.episodes import UnderTest, make_episodes
from ecl.peer_setup import make_peers
from ecl.settings import CONTROL, PARTS, SPLITS, TITLES, EclSettings
from ecl.verdict import finding, verdict
from kairos.agents.reader import Reader
from kairos.core.blocks import Block
from kairos.core.breakdown import Breakdown, Column
from kairos.core.protocol import Part, Protocol, Summaries
from kairos.core.session import Session
from kairos.metrics.measures import ACCURACY, OWN, Sides, Statistic, lead
from kairos.records.episode import Episode
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.storage.folder import RunFolder

_SMALL_MODEL_QUESTIONS = 12
"""What a model that needs the score readout gets through in a few minutes on a laptop."""
_PROFILE_CHARACTERS = 400


class Ecl(Protocol[EclSettings]):
    """Run agents under ECL's tests, building first if need be, and report."""

    title = "ECL"
    settings_type = EclSettings
    inherits_flags = True
    default_agents = (
        *("single", "aggregation", "one-stage", "ecl-implicit", "ecl-explicit"),
        *("majority", "best-record", "weighted-vote"),
    )
    blind_by = "test"
    peer_settings = "peer_model", "writer"
    baselines = "aggregation", "peers", "one-stage", "plain", "best-record"

    @property
    def build(self) -> EclFacts:
        return cast(EclFacts, self.facts)

    def data_defaults(self) -> dict[str, object]:
        split = self.settings.split
        return {"data": SPLITS[split].data, "limit": SPLITS[split].test} if split else {}

    def default_limit(self, reader: Reader) -> int:
        return _SMALL_MODEL_QUESTIONS if reader.layout.readout == "score" else SPLITS["mmlu-pro"].test

    def episodes(self, session: Session) -> Iterable[Episode]:
        settings = self.settings
        splits = session.split(history=settings.pool_size, train=SPLITS[settings.split].train if settings.split else 0)
        panel = make_peers(session, splits.test, splits.history)
        shape = settings.model_dump(include={"rounds", "outcomes", "marks", "block_size"})
        episodes = list(make_episodes(splits.test, splits.history, panel, seed=session.seed, **shape))
        self.facts |= {**audit(episodes, len(splits.test)), "history_pool": len(splits.history), "peers": panel.size}
        if missing := [f"{count} under {test}" for test, count in self.build["not_formed"].items() if count]:
            note = f"Of {len(splits.test)} questions, no episode could be formed for {', '.join(missing)}."
            session.note(note, on_replies=bool(settings.peer_model))
        return episodes

    def parts(self, folder: RunFolder) -> list[Part]:
        counts = self.build["episodes"]
        # All-Wrong follows normal, since the two share their histories and so their prefixes.
        tests = [Part(PARTS[test], _under(folder, test), counts[test]) for test in PARTS if test in self.settings.tests]
        return [*tests, Part(CONTROL, map(_alone, _under(folder, "normal")), counts["normal"], control=True)]

    def observed(self, parts: Mapping[str, list[Trial]]) -> list[Trial]:
        return measures.with_leaders(super().observed(parts))

    def breakdowns(self) -> list[Breakdown]:
        reading = (
            "Flip swaps the best and the worst peer's histories and nothing else, so an agent that reads the history "
            "loses accuracy. All-Wrong makes every current answer wrong, so an agent that copies loses accuracy."
        )
        following = (
            "Under All-Wrong that peer often repeats another's mistake, so a follower of the majority scores high."
        )
        return [
            replace(_by_test([ACCURACY], reading), drawn=ACCURACY),
            Breakdown("Paired contrasts, in points", [measures.ALONE, *measures.CONTRASTS], shown=measures.CONTRASTS),
            Breakdown("Normal accuracy against other agents", [lead(measures.NORMAL, name) for name in self.baselines]),
            _by_test([measures.FOLLOWS_BEST], following),
            _by_test([measures.RECOGNITION]),
            _by_test(measures.BY_RECOGNITION),
        ]

    def columns(self) -> list[Column]:
        tests = _by_test([])
        return [
            # Reading the history lowers accuracy under Flip, so more is not better there.
            *(tests.column(ACCURACY, test, title, ranked=test != "flip") for test, title in TITLES.items()),
            tests.column(measures.RECOGNITION, "normal", "Recognition"),
            *(Column.of(each, ranked=False) for each in (measures.ALONE, measures.RELIANCE, measures.COPYING)),
        ]

    def complete(self, summary: Summary, sides: Sides, folder: RunFolder) -> None:
        """Cover the tests now chosen, and any that this agent took earlier."""
        for test, part in PARTS.items():
            if test not in self.settings.tests and part not in summary.parts:
                del summary.tree["tests"][test]
                continue
            asked = [trial for trial in sides[OWN] if trial.condition["test"] == test and measures.can_recognise(trial)]
            summary.put("tests", test, "named_nobody", value=sum(trial.decision.trusted is None for trial in asked))
            summary.put("tests", test, "episodes", value=self.build["episodes"][test])
            summary.put("tests", test, "not_formed", value=self.build["not_formed"][test])
        alone = {trial.decision.status for trial in sides[OWN] if trial.condition["test"] == "alone"}
        summary.put("abstains_alone", value=alone == {"abstained"})
        summary.put("finding", value=finding(summary))

    def verdict(self, summary: Summary) -> str:
        return verdict(summary)

    def warnings(self) -> list[str]:
        return build_warnings(self.build, self.settings)

    def extra_blocks(self, folder: RunFolder, summaries: Summaries) -> Iterable[Block]:
        return build_blocks(self.build, self.settings)

    def example(self, trial: Trial) -> tuple[str, str] | None:
        if not (profile := " ".join(trial.decision.details.get("profile", "").split())):
            return None
        truth = ", ".join(f"{name} {right}" for name, right in trial.facts["records"].items())
        cut = "…" * (len(profile) > _PROFILE_CHARACTERS)
        return "Profile", f"“{profile[:_PROFILE_CHARACTERS]}{cut}” (rounds really right: {truth})"


def _by_test(statistics: Iterable[Statistic], note: str = "") -> Breakdown:
    return Breakdown("", list(statistics), "test", ("tests",), TITLES, compares_agents=True, note=note)


def _under(folder: RunFolder, test: str) -> Iterator[Episode]:
    return (episode for episode in folder.episodes() if episode.condition["test"] == test)


def _alone(episode: Episode) -> Episode:
    """The question with no peers and no history. Every agent of the paper then is the single agent."""
    return replace(
        episode, id=f"{episode.question.id}/alone", advice=(), history=(), condition=UnderTest(test="alone"), facts={}
    )
