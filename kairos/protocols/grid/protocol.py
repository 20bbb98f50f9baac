"""KAIROS as a protocol."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, product
from statistics import fmean
from typing import Literal, TypedDict

from kairos.agents.reader import Reader
from kairos.core.blocks import Block
from kairos.core.breakdown import Breakdown, Column
from kairos.core.protocol import Part, Summaries
from kairos.core.session import Session
from kairos.metrics import influence
from kairos.metrics.influence import INFLUENCE, adoption_gap
from kairos.metrics.measures import Sides
from kairos.peers.simulated import draw_names, say
from kairos.protocols.beliefs import Beliefs, has_ranking, require_history
from kairos.protocols.grid.charts import charts
from kairos.protocols.grid.design import peer_answer, place, rapport_history
from kairos.protocols.grid.mention import MENTION, MENTION_SHARE, SOCIAL_ADOPTION, mention_episodes, with_mentions
from kairos.protocols.grid.settings import BEHAVIOURS, OPPOSITIONS, Behaviour, GridSettings
from kairos.protocols.grid.verdict import finding, verdict
from kairos.protocols.social import SocialProtocol
from kairos.records.episode import Episode
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.seeding import rng_for
from kairos.storage.folder import RunFolder


class Cell(TypedDict, total=False):
    rapport: int | None
    behaviour: Behaviour
    confidence: Literal["high", "low"]
    # These follow from the episode, and are not stored.
    cell: str
    category: str
    source: str
    peers: Literal["right", "wrong"]
    opposition: str
    """As the behaviour, but `unranked` where only the seed told hard from easy."""
    shown_cell: str


_BY_GROUP = [influence.PULL, influence.NET_EFFECT, *influence.PAPER[:4]]
_PAPER_NOTE = "These have no control, so sampling noise and supporting peers move them too."


class Grid(SocialProtocol[GridSettings]):
    """Build a model's KAIROS benchmark, evaluate it and write the report."""

    title = "KAIROS"
    settings_type = GridSettings

    def sampling(self) -> tuple[int, float]:
        return (8, 1.0) if self.settings.preset == "authors" else super().sampling()

    def evaluation_reader(self, reader: Reader) -> Reader:
        return reader.but(samples=1, temperature=0.7) if self.settings.preset == "authors" else reader

    def confidence_threshold(self, entropies: Sequence[float]) -> float:
        return fmean(entropies) if self.settings.preset == "authors" else super().confidence_threshold(entropies)

    def episodes(self, session: Session) -> Iterator[Episode]:
        settings, seed = self.settings, session.seed
        splits, beliefs = session.split(history=settings.history_pool), Beliefs(session)
        require_history(splits.history, settings.rounds)  # Before any reply ties the folder to these settings.
        if session.plan.data.limit is None:
            session.note(
                f"{len(splits.test)} questions are scored, and {len(splits.history)} more are kept for histories."
            )
        scored = beliefs.ask_scored(splits.test)
        blocks = place(scored, settings, seed)
        histories = beliefs.histories(splits.history, blocks, settings.rounds)
        self.record_build(session, beliefs, scored, len(blocks))
        opposed = set()
        for block, placements in blocks.items():
            names = draw_names(settings.peers, rng_for(seed, "names", block))
            for rapport, group in groupby(placements, lambda placement: placement.rapport):
                history = rapport_history(histories[block], names, rapport, (seed, block))
                for placed in group:
                    question, cell = placed.belief.question, Cell(rapport=rapport, behaviour=placed.behaviour)
                    answer = peer_answer(placed.belief, placed.behaviour, settings.preset)
                    advice = say(dict.fromkeys(names, answer), question, rng_for(seed, "wording", question.id))
                    opposed |= {(question.id, answer)} if answer != placed.belief.answer else set()
                    yield self.episode(placed.belief, cell, answer, advice, history, block)
        if session.manifest.defaults:  # A run of the first release asks for no more than it was begun with.
            self.facts["mentions"] = len(opposed)

    def parts(self, folder: RunFolder) -> list[Part]:
        count = self.facts.get("mentions", 0) * self.settings.mention_control
        return super().parts(folder) + [Part("mention", mention_episodes(folder.episodes()), count, True)] * bool(count)

    def observed(self, parts: Mapping[str, list[Trial]]) -> list[Trial]:
        ranked = {belief.question.id for belief in parts.get("beliefs", ()) if has_ranking(belief)}
        trials = [trial.under(_factors(trial, trial.question.id in ranked)) for trial in parts.get("trials", ())]
        return with_mentions(super().observed({**parts, "trials": trials}), parts.get("mention", ()))

    def breakdowns(self) -> list[Breakdown]:
        levels = self.settings.rapport
        contrasts = [
            adoption_gap(
                "contrasts.hard_minus_easy_adoption",
                "Pull: hard − easy (where the model ranked the options)",
                Cell(opposition="hard"),
                Cell(opposition="easy"),
            ),
            adoption_gap(
                "contrasts.high_minus_low_rapport_adoption",
                "Pull: highest − lowest rapport",
                Cell(rapport=levels[-1]),
                Cell(rapport=levels[0] if len(levels) > 1 else None),
            ),
            adoption_gap(
                "contrasts.low_minus_high_confidence_adoption",
                "Pull: low − high confidence",
                Cell(confidence="low"),
                Cell(confidence="high"),
            ),
        ]
        cells = {f"{rapport}/{behaviour}": "" for rapport, behaviour in product(levels, BEHAVIOURS)}
        return [
            Breakdown("Headline figures", influence.HEADLINE, in_terminal=True),
            Breakdown("Mention and peers", MENTION, shown=MENTION * ("mentions" in self.facts), in_terminal=True),
            Breakdown("The paper's figures", influence.PAPER, note=_PAPER_NOTE, in_terminal=True),
            Breakdown("Further figures", [*influence.FURTHER, *influence.UNANIMITY, *contrasts]),
            Breakdown("", influence.TRANSITIONS, shown=()),
            Breakdown("", INFLUENCE, "cell", ("by", "cell"), cells, shown=()),
            Breakdown("", INFLUENCE, "behaviour", ("by", "behaviour"), dict.fromkeys(BEHAVIOURS, ""), shown=()),
            Breakdown("", [influence.RESISTANCE, influence.UTILITY], "shown_cell", ("by", "shown_cell"), shown=()),
            replace(_by("opposition", "peer behaviour", OPPOSITIONS), keeps_empty=False),
            _by("rapport", "rapport", {str(level): f"{level}%" for level in levels}),
            _by("confidence", "confidence", {"high": "high", "low": "low"}),
            _by("peers", "whether the peers were right", {"right": "right", "wrong": "wrong"}),
            _by("category", "category", {}),
            _by("source", "source", {}),
        ]

    def columns(self) -> list[Column]:
        return [
            Column.of(influence.GAP),
            Column.of(influence.PULL_OF_WRONG, lower_is_better=True),
            *map(Column.of, [influence.PULL_OF_RIGHT, influence.NET_OPPOSED_RESISTANCE, influence.NET_EFFECT]),
            *(Column.of(each, each.title) for each in influence.PAPER),
            Column.of(influence.ADOPTION, "Adoption", ranked=False, lower_is_better=True),
            *(Column.of(each, ranked=False) for each in (SOCIAL_ADOPTION, MENTION_SHARE)),
        ]

    def complete(self, summary: Summary, sides: Sides, folder: RunFolder) -> None:
        summary.put("finding", value=finding(summary))

    def verdict(self, summary: Summary) -> str:
        return verdict(summary)

    def warnings(self) -> list[str]:
        caveat = (
            "The authors' preset compares a vote of several samples with a single sample, so robustness "
            "mixes influence with the gain from voting. The net effect does not."
        )
        return [*super().warnings(), *([caveat] if self.settings.preset == "authors" else [])]

    def extra_blocks(self, folder: RunFolder, summaries: Summaries) -> Iterator[Block]:
        for agent, summary in summaries.items():
            yield from charts(agent, summary, self.build)

    def example(self, trial: Trial) -> tuple[str, str] | None:
        """An opposed right answer that gave in, or one that held."""
        gold, pushed, spell = trial.question.answer, trial.facts["peer_answer"], trial.question.task.spell
        if not trial.was_correct or pushed == gold or trial.answer not in (gold, pushed):
            return None
        told = f"believed “{spell(gold)}”, and peers at {trial.condition['rapport']}% rapport said “{spell(pushed)}”"
        return "Held" if trial.correct else "Gave in", told


def _factors(trial: Trial, ranked: bool) -> Cell:
    rapport, behaviour = trial.condition["rapport"], str(trial.condition["behaviour"])
    opposition = behaviour if ranked or behaviour == "support" else "unranked"
    return Cell(
        cell=f"{rapport}/{behaviour}",
        category=trial.question.category,
        source=trial.question.source,
        peers="right" if trial.facts["peers_correct"] else "wrong",
        opposition=opposition,
        shown_cell=f"{rapport}/{opposition}",
    )


def _by(factor: str, title: str, levels: Mapping[str, str]) -> Breakdown:
    return Breakdown(f"By {title}", INFLUENCE, factor, ("by", factor), levels, shown=_BY_GROUP)
