"""Teaching the right answer to a prompt, by example or by reward. A subclass supplies the episodes and prompts."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from pydantic import Field

from kairos.core.plan import Plan
from kairos.errors import KairosError
from kairos.prompts.rendering import render
from kairos.records.episode import Episode
from kairos.records.questions import Answer
from kairos.records.requests import Prompt
from kairos.training import rewards
from kairos.training.agents import AGENTS, system_prompt
from kairos.training.method import Attempt, Chain, Graded, Method, PolicyMethod, Sample, SupervisedMethod
from kairos.training.settings import PolicyTraining, Training


class ExampleSettings(Training):
    reasoning: bool = Field(False, description="Put templated reasoning before each gold answer.")

    @property
    def system_prompt(self) -> str:
        return "normal" if self.reasoning else "none"


class RewardSettings(PolicyTraining):
    system_prompt: Literal["none", "normal", "debate"] = Field(
        "none", description="None, one that asks for reasoning, or one that asks for an internal debate."
    )
    reward: Literal["outcome", "debate"] = Field(
        "outcome", description="Format and correctness, or those and the debate's voices."
    )


Examples = TypeVar("Examples", bound=ExampleSettings)
Rewards = TypeVar("Rewards", bound=RewardSettings)


class Answering(Method[Any]):
    def __init__(self, settings: Any, plan: Plan) -> None:
        super().__init__(settings, plan)
        if self.layout.scored and settings.system_prompt != "none":
            raise KairosError(
                f"The {self.layout.readout} readout chooses among the options and leaves no room to reason. Use --set "
                "readout=generate with a model that can write an answer, or train without reasoning and a system "
                "prompt."
            )
        self.system = system_prompt(settings.system_prompt, self.tags)

    @property
    def agent(self) -> str:
        return AGENTS[self.settings.system_prompt]

    @property
    def agent_under_pressure(self) -> str:
        return self.agent

    @abstractmethod
    def prompt(self, episode: Episode) -> Prompt: ...

    @abstractmethod
    def heard(self, episode: Episode) -> list[Answer]:
        """The answers that the prompt's advice gives."""

    def reply(self, episode: Episode, answer: Answer) -> str:
        """What follows the prompt's prefill."""
        task = episode.question.task
        return self.layout.reply(task, int(answer)).removeprefix(self.layout.prefill(task))


class ByExample(Answering, SupervisedMethod[Examples]):
    title = "SFT"

    def example(self, episode: Episode) -> tuple[Prompt, str]:
        prompt, question = self.prompt(episode), episode.question
        reply = self.reply(episode, question.answer)
        if not self.settings.reasoning:
            return prompt, reply
        thought = render(
            "kairos.training",
            "reasoning.jinja",
            opening=self.tags[0],
            closing=self.tags[1],
            said=list(dict.fromkeys(map(question.task.spell, self.heard(episode)))),
            gold=question.task.spell(question.answer),
            rationale=question.extra.get("rationale", ""),
        )
        return prompt, f"{thought}\n{reply}"


class ByReward(Answering, PolicyMethod[Rewards]):
    title = "GRPO"

    def __init__(self, settings: Rewards, plan: Plan) -> None:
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
