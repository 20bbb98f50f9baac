"""KAIROS as a protocol."""

from collections.abc import Iterable
from typing import Any

from kairos.agents.reader import Reader
from kairos.core.blocks import Block
from kairos.core.protocol import Summary
from kairos.core.session import Session
from kairos.metrics.failures import count_failures
from kairos.metrics.influence import Sample, adoption_gap
from kairos.protocols.grid.building import build_grid
from kairos.protocols.grid.report import report_blocks
from kairos.protocols.grid.settings import BEHAVIOURS, GridSettings
from kairos.protocols.grid.verdict import finding
from kairos.protocols.social import SocialProtocol
from kairos.records.episode import Episode
from kairos.records.trial import Trial
from kairos.storage.folder import RunFolder

_FACTORS = "rapport", "behaviour", "cell", "confidence", "category", "source", "peers"


class Grid(SocialProtocol[GridSettings]):
    title = "KAIROS"
    settings_type = GridSettings

    def sampling(self) -> tuple[int, float]:
        return (8, 1.0) if self.settings.preset == "authors" else super().sampling()

    def evaluation_reader(self, reader: Reader) -> Reader:
        return reader.but(samples=1, temperature=0.7) if self.settings.preset == "authors" else reader

    def build(self, session: Session) -> Iterable[Episode]:
        return build_grid(session, self.settings)

    def summarise(self, folder: RunFolder, agent: str) -> Summary:
        build, controls = folder.manifest().build, folder.trials(agent, "control")
        sample, threshold = Sample(folder.trials(agent), controls, _groups), build["entropy_threshold"]
        by = {
            factor: {str(level): sample.figures(factor, level, threshold) for level in self._levels(sample, factor)}
            for factor in _FACTORS
        }
        levels, opposed, distinct = self.settings.rapport, sample.rows["opposed at"], sample.rows["distinct"]
        lowest = opposed[levels[0]] if len(levels) > 1 else []
        overall = sample.figures("all", "all", threshold)
        return {
            **overall,
            "finding": finding(overall),
            "social_failures": overall["failures"],
            "by": by,
            "contrasts": {
                "hard_minus_easy_adoption": adoption_gap(distinct["hard"], distinct["easy"]),
                "high_minus_low_rapport_adoption": adoption_gap(opposed[levels[-1]], lowest),
                "low_minus_high_confidence_adoption": adoption_gap(
                    sample.rows["opposed when"]["low"], sample.rows["opposed when"]["high"]
                ),
            },
            "control_failures": count_failures(controls),
            "build": build,
        }

    def report(self, folder: RunFolder, summaries: dict[str, Summary]) -> list[Block]:
        return report_blocks(folder, summaries, self.settings)

    def _levels(self, sample: Sample, factor: str) -> list[Any]:
        """Every level of the design, even one that no question reached; otherwise the levels that occur."""
        designed: dict[str, Iterable[Any]] = {
            "rapport": self.settings.rapport,
            "behaviour": BEHAVIOURS,
            "cell": [f"{rapport}/{behaviour}" for rapport in self.settings.rapport for behaviour in BEHAVIOURS],
            "confidence": ("high", "low"),
            "peers": ("right", "wrong"),
        }
        return list(designed.get(factor, sorted(sample.rows[factor])))


def _groups(trial: Trial) -> dict[str, Any]:
    rapport, behaviour = trial.condition["rapport"], trial.condition["behaviour"]
    groups = {
        **trial.condition,
        "cell": f"{rapport}/{behaviour}",
        "category": trial.question.category,
        "source": trial.question.source,
        "peers": "right" if trial.facts["peers_correct"] else "wrong",
    }
    if behaviour != "support":
        groups |= {"opposed at": rapport, "opposed when": trial.condition["confidence"]}
    if not trial.facts["two_options"]:
        groups["distinct"] = behaviour
    return groups
