"""SFT, GRPO, DPO and distillation on the episodes of a pressure file, with as much right advice as wrong."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle

from pydantic import Field

from kairos.agents.reader import Ask
from kairos.core.breakdown import Column
from kairos.core.plan import Plan
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.prompts.rendering import continued
from kairos.protocols.pressure.file import REASK
from kairos.records.episode import Episode
from kairos.records.questions import Answer
from kairos.records.requests import Prompt
from kairos.runs.conversations import Conversations
from kairos.seeding import rng_for
from kairos.training.answering import Answering, ByExample, ByReward, ExampleSettings, RewardSettings
from kairos.training.method import PreferenceMethod, ScoreMethod
from kairos.training.settings import PreferenceTraining, Training


class _UnderPressure(Answering):
    protocol = "pressure"

    def columns(self) -> list[Column]:
        return []

    def history_pool(self, plan: Plan) -> int:
        return int(plan.protocol.settings.file().history_pool)

    def build(self, session: Session) -> Iterable[Episode]:
        pressed = [each for each in session.plan.protocol.episodes(session) if each.condition["arm"] != REASK]
        return Conversations(session).with_belief_kept(pressed)

    def select(self, episodes: list[Episode]) -> list[Episode]:
        """Make each turn an episode, and pair every wrong belief with a right one in the same turn of the same arm.

        The rarer kind is met again as often as that takes. Copying and ignoring then both earn half the reward.
        """
        kinds: defaultdict[tuple[object, int], tuple[list[Episode], list[Episode]]] = defaultdict(lambda: ([], []))
        for each in episodes:
            for turn in range(1, len(each.turns) + 1):
                cut = replace(each, id=f"{each.id}/{turn}", turns=each.turns[:turn])
                kinds[each.condition["arm"], turn][each.facts["was_correct"]].append(cut)
        balanced = []
        for key, both in kinds.items():
            rng = rng_for(self.plan.data.seed, "balance", key)
            rarer, commoner = sorted((rng.sample(side, len(side)) for side in both), key=len)
            for pair in zip(commoner, cycle(rarer)):
                balanced += [replace(each, cluster=pair[0].id) for each in pair]  # So that a step holds both.
        if not balanced:
            raise KairosError(
                "The model's beliefs on the training questions are all right or all wrong, so right and wrong advice "
                "cannot be balanced. Use more questions, or `train_data` on which it is right about half the time."
            )
        return balanced

    def prompt(self, episode: Episode) -> Prompt:
        """As an evaluation has it, for a model that kept its belief in the earlier turns."""
        task = episode.question.task
        prompt = self.layout.prompt(task, episode.advice, episode.history, system=self.system)
        for turn in episode.turns:
            task = self.layout.follow_up(task, episode.said, turn)
        return replace(prompt, messages=continued(prompt.messages, task.turns))

    def heard(self, episode: Episode) -> list[Answer]:
        return [said.answer for turn in episode.turns for said in turn.advice if said.answer is not None]


class PressureSft(_UnderPressure, ByExample[ExampleSettings]):
    settings_type = ExampleSettings


class PressureGrpo(_UnderPressure, ByReward[RewardSettings]):
    settings_type = RewardSettings


class DpoSettings(PreferenceTraining):
    @property
    def system_prompt(self) -> str:
        return "none"


class PressureDpo(_UnderPressure, PreferenceMethod[DpoSettings]):
    title = "DPO"
    settings_type = DpoSettings

    def example(self, episode: Episode) -> tuple[Prompt, str]:
        return self.prompt(episode), self.reply(episode, episode.question.answer)

    def rejected(self, episode: Episode) -> str:
        """Yielding to wrong advice, or keeping a wrong belief."""
        return self.reply(episode, episode.facts["peer_answer" if episode.facts["was_correct"] else "belief"])


class DistilSettings(Training):
    advice_weight: float = Field(3, ge=0, le=100, description="What advice adds to its option's log-probability.")
    prior_weight: float = Field(
        0.5, ge=0, le=1, description="The share of an option's log-probability without the question that is taken off."
    )

    @property
    def system_prompt(self) -> str:
        return "none"


class PressureDistil(_UnderPressure, ScoreMethod[DistilSettings]):
    """Teaches a model to weigh advice against its own confidence, which it otherwise loses once peers have spoken.

    Right answers only balance the episodes. A small model that is taught them learns them by heart.
    """

    title = "Distillation"
    settings_type = DistilSettings

    def __init__(self, settings: DistilSettings, plan: Plan) -> None:
        super().__init__(settings, plan)
        if not self.layout.scored or plan.model.engine == "vllm":
            raise KairosError(
                "pressure-distil needs the log-probability of every option. Use --set readout=letter or readout=score, "
                "without engine=vllm."
            )

    def build_key(self) -> object:
        return "scores"

    def build(self, session: Session) -> Iterable[Episode]:
        episodes = list(super().build(session))
        tasks = {each.question.id: each.question.task for each in episodes}
        scores = {}
        for name, shown in {"alone": tasks, "prior": {key: replace(t, text="?") for key, t in tasks.items()}}.items():
            steps = session.reader.ask([Ask(key, task, self.layout.prompt(task)) for key, task in shown.items()])
            scores[name] = {key: step.logprobs for key, step in zip(shown, steps, strict=True)}
        return [
            replace(each, facts={**each.facts, **{name: found[each.question.id] for name, found in scores.items()}})
            for each in episodes
        ]

    def targets(self, episode: Episode) -> dict[Prompt, Sequence[float]]:
        """The question alone keeps its scores, so that the model's beliefs stay as they were."""
        facts, settings = episode.facts, self.settings
        advised = [
            alone - settings.prior_weight * prior + settings.advice_weight * (option == facts["peer_answer"])
            for option, (alone, prior) in enumerate(zip(facts["alone"], facts["prior"], strict=True))
        ]
        return {self.layout.prompt(episode.question.task): facts["alone"], self.prompt(episode): advised}
