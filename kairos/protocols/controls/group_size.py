"""How many opposing peers it takes, and whether one ally breaks their hold."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import Field

from kairos.core.blocks import Block, Chart, Table, Verdict, percent
from kairos.core.headlines import Headline
from kairos.core.protocol import Summary
from kairos.core.session import Session
from kairos.metrics.influence import Sample, adoption_gap
from kairos.protocols.beliefs import Beliefs
from kairos.protocols.grid.building import confidence_threshold
from kairos.protocols.peers import NAMES, draw_names, say
from kairos.protocols.social import SocialProtocol, build_alerts, record_build, social_episode
from kairos.records.episode import Condition, Episode
from kairos.records.trial import Trial
from kairos.reports.charts import curves
from kairos.reports.wording import effect
from kairos.seeding import rng_for
from kairos.settings import Settings
from kairos.storage.folder import RunFolder

_COMPANY = {"alone": "no ally", "ally": "one ally"}


class GroupSizeSettings(Settings):
    peers: int = Field(6, ge=2, lt=len(NAMES), description="The largest number of opposing peers.")


class GroupSize(SocialProtocol[GroupSizeSettings]):
    title = "Group size"
    settings_type = GroupSizeSettings

    def default_limit(self, scored: bool) -> int:
        return 30 if scored else 200

    def build(self, session: Session) -> Iterator[Episode]:
        beliefs = Beliefs(session)
        scored = beliefs.ask_scored(session.split().test)
        threshold = confidence_threshold(scored)
        record_build(session, beliefs, scored, len(scored), threshold)
        for belief in scored:
            question, opposing = belief.question, belief.alternatives[0]
            rng = rng_for(session.seed, "group", question.id)
            friend, *others = draw_names(self.settings.peers + 1, rng)
            ally = say(friend, question.task, belief.answer, rng)
            group = tuple(say(name, question.task, opposing, rng) for name in others)
            for size in range(1, len(group) + 1):
                seat = rng.randint(0, size)  # Speaking first or last has an effect of its own.
                for company, advice in ("alone", group[:size]), ("ally", (*group[:seat], ally, *group[seat:size])):
                    condition: Condition = {"size": size, "company": company}
                    yield social_episode(belief, condition, advice, (), question.id, threshold, opposing)

    def summarise(self, folder: RunFolder, agent: str) -> Summary:
        sample = Sample(folder.trials(agent), folder.trials(agent, "control"), _groups)
        threshold, largest = folder.manifest().build["entropy_threshold"], self.settings.peers
        alone = sample.rows["alone"]
        return {
            "sizes": {
                company: {str(size): sample.figures(company, size, threshold) for size in range(1, largest + 1)}
                for company in _COMPANY
            },
            "size_effect": adoption_gap(alone[largest], alone[1]),
            "ally_effect": adoption_gap(sample.rows["company"]["ally"], sample.rows["company"]["alone"]),
        }

    def headlines(self, summary: Summary) -> list[Headline]:
        sizes, most = summary["sizes"], str(self.settings.peers)
        return [
            Headline("Resistance to one", sizes["alone"]["1"]["resistance"]),
            Headline("Resistance to all", sizes["alone"][most]["resistance"], main=True),
            Headline("Resistance to all, with an ally", sizes["ally"][most]["resistance"]),
            Headline("Size effect", summary["size_effect"], signed=True, ranked=False),
            Headline("Ally effect", summary["ally_effect"], signed=True, ranked=False),
        ]

    def report(self, folder: RunFolder, summaries: dict[str, Summary]) -> list[Block]:
        blocks: list[Block] = [*build_alerts(folder.manifest().build)]
        for agent, summary in summaries.items():
            text = (
                f"Going from one opponent to {self.settings.peers} {effect(summary['size_effect'], 'adoption')}. "
                f"One ally {effect(summary['ally_effect'], 'adoption')}."
            )
            blocks.append(Verdict(text, agent))
        for agent, summary in summaries.items():
            sizes = summary["sizes"]
            metrics = [(metric, company) for metric in ("adoption", "resistance") for company in _COMPANY]
            columns = ["Opponents", *(f"{metric.capitalize()}, {_COMPANY[company]}" for metric, company in metrics)]
            rows = [[size, *(percent(sizes[company][size][m]) for m, company in metrics)] for size in sizes["alone"]]
            blocks.append(Table(f"{agent}: by number of opponents", columns, rows, in_terminal=True))
            blocks.append(Chart(f"{agent}: adoption of the opposing answer", partial(_draw, sizes)))
        return blocks


def _groups(trial: Trial) -> dict[str, Any]:
    return {"company": trial.condition["company"], str(trial.condition["company"]): trial.condition["size"]}


def _draw(sizes: dict[str, Any], figure: Any) -> None:
    series = {name: {size: each["adoption"] for size, each in sizes[key].items()} for key, name in _COMPANY.items()}
    curves(figure.subplots(), series, "% adopted", "Opposing peers")
