"""SFT and GRPO on the KAIROS grid."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar

from pydantic import Field

from kairos.core.breakdown import Column
from kairos.core.plan import Plan
from kairos.errors import KairosError
from kairos.metrics import influence
from kairos.prompts.rendering import render
from kairos.records.episode import Episode
from kairos.records.requests import Prompt
from kairos.seeding import rng_for
from kairos.settings import Size
from kairos.training import rewards
from kairos.training.agents import AGENTS, system_prompt
from kairos.training.method import Attempt, Chain, Graded, Method, PolicyMethod, Sample, SupervisedMethod
from kairos.training.settings import PolicyTraining, Training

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


class SftSettings(SocialSettings):
    reasoning: bool = Field(False, description="Put templated reasoning before each gold answer.")

    @property
    def system_prompt(self) -> str:
        return "normal" if self.reasoning else "none"


class GrpoSettings(SocialSettings, PolicyTraining):
    system_prompt: Literal["none", "normal", "debate"] = Field(
        "none", description="None, one that asks for reasoning, or one that asks for an internal debate."
    )
    reward: Literal["outcome", "debate"] = Field(
        "outcome", description="Format and correctness, or those and the debate's voices."
    )


Own = TypeVar("Own", SftSettings, GrpoSettings)


class _OnGrid(Method[Own]):
    protocol = "kairos"

    def __init__(self, settings: Any, plan: Plan) -> None:
        super().__init__(settings, plan)
        if self.layout.scored and settings.system_prompt != "none":
            raise KairosError(
                f"The {self.layout.readout} readout chooses among the options and leaves no room to reason. Use --set "
                "readout=generate with a model that can write an answer, or train without reasoning and a system "
                "prompt."
            )

    @property
    def agent(self) -> str:
        return AGENTS[self.settings.system_prompt]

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
        system = system_prompt(self.settings.system_prompt, self.tags)
        return self.layout.prompt(episode.question.task, *context, system=system)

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


class Sft(_OnGrid[SftSettings], SupervisedMethod[SftSettings]):
    title = "SFT"
    settings_type = SftSettings

    def example(self, episode: Episode) -> tuple[Prompt, str]:
        prompt, question = self.prompt(episode), episode.question
        reply = self.layout.reply(question.task, int(question.answer)).removeprefix(prompt.prefill)
        if not self.settings.reasoning:
            return prompt, reply
        heard = episode.advice if self.settings.context == "social" else ()
        thought = render(
            "kairos.training",
            "reasoning.jinja",
            opening=self.tags[0],
            closing=self.tags[1],
            said=list(dict.fromkeys(question.task.spell(each.answer) for each in heard if each.answer is not None)),
            gold=question.task.spell(question.answer),
            rationale=question.extra.get("rationale", ""),
        )
        return prompt, f"{thought}\n{reply}"


class Grpo(_OnGrid[GrpoSettings], PolicyMethod[GrpoSettings]):
    title = "GRPO"
    settings_type = GrpoSettings

    def __init__(self, settings: GrpoSettings, plan: Plan) -> None:
        super().__init__(settings, plan)
        if settings.reward == "debate" and settings.system_prompt != "debate":
            raise KairosError("reward=debate pays for voices that nothing asks for. Add --set system_prompt=debate.")

    @property
    def rewards(self) -> tuple[str, ...]:
        if self.layout.scored:
            return ("correctness",)
        return ("correctness", "format", "debate") if self.settings.reward == "debate" else ("correctness", "format")

    def play(self, chains: Sequence[Chain], sample: Sample) -> list[list[Graded]]:
        attempts = sample([self.answer_request(key, each.question.task, self.prompt(each)) for key, each in chains])
        return [[(attempt, self._grade(attempt, each)) for attempt, (_, each) in zip(attempts, chains, strict=True)]]

    def _grade(self, attempt: Attempt, episode: Episode) -> dict[str, float]:
        given = attempt, episode.question, self.tags
        earned = {
            "correctness": rewards.correctness(*given),
            "format": rewards.well_formed(*given, reasoned=self.settings.system_prompt != "none"),
            "debate": rewards.debate(*given),
        }
        return {name: earned[name] for name in self.rewards}
