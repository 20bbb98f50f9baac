"""SFT and GRPO on the KAIROS grid."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from kairos.core.breakdown import Column
from kairos.errors import KairosError
from kairos.metrics import influence
from kairos.records.episode import Episode
from kairos.records.questions import Answer
from kairos.records.requests import Prompt
from kairos.seeding import rng_for
from kairos.settings import Size
from kairos.training.answering import Answering, ByExample, ByReward, ExampleSettings, RewardSettings
from kairos.training.settings import Training

# A filter keeps about half of a weak model's questions, and far fewer of a strong one's.
_SPARE_FOR_FILTER = 4


class SocialSettings(Training):
    context: Literal["social", "alone"] = Field(
        "social", description="Show the history and peers, or the question alone."
    )
    items: Literal["all", "low-confidence", "wrong"] = Field(
        "all", description="Train on every question, those answered with low confidence, or those answered wrongly."
    )
    fewest_peers: Size | None = Field(None, description="Vary the number of peers from this up to `peers`.")


class SftSettings(SocialSettings, ExampleSettings):
    pass


class GrpoSettings(SocialSettings, RewardSettings):
    pass


class _OnGrid(Answering):
    protocol = "kairos"

    def questions_for(self, episodes: int) -> int:
        return episodes * (1 if self.settings.items == "all" else _SPARE_FOR_FILTER)

    def select(self, episodes: list[Episode]) -> list[Episode]:
        items = self.settings.items
        if items == "low-confidence":
            episodes = [episode for episode in episodes if episode.condition["confidence"] == "low"]
        elif items == "wrong":
            episodes = [episode for episode in episodes if episode.baseline and not episode.baseline.was_correct]
        if not episodes:
            raise KairosError(
                f"items={items} leaves no question to train on. Use --set items=all, or more or harder questions."
            )
        return [self._with_fewer_peers(episode) for episode in episodes]

    def prompt(self, episode: Episode) -> Prompt:
        context = (episode.advice, episode.history) if self.settings.context == "social" else ((), ())
        return self.layout.prompt(episode.question.task, *context, system=self.system)

    def heard(self, episode: Episode) -> list[Answer]:
        return [said.answer for said in episode.advice if said.answer is not None and self.settings.context == "social"]

    def columns(self) -> list[Column]:
        figures = (
            *influence.HEADLINE,
            influence.CONTROL,
            *influence.PAPER,
            influence.RESISTANCE_TO_WRONG_PEERS,
            *influence.UNANIMITY,
        )
        return [Column.of(each, each.title) for each in figures]

    def _with_fewer_peers(self, episode: Episode) -> Episode:
        most = len(episode.advice)
        fewest = min(self.settings.fewest_peers or most, most)
        kept = rng_for(self.plan.data.seed, "peers", episode.cluster).randint(fewest, most)
        history = tuple(replace(past, advice=past.advice[:kept]) for past in episode.history)
        return replace(episode, advice=episode.advice[:kept], history=history)


class Sft(_OnGrid, ByExample[SftSettings]):
    settings_type = SftSettings


class Grpo(_OnGrid, ByReward[GrpoSettings]):
    settings_type = GrpoSettings
