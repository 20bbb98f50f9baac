"""SFT, GRPO and DPO on the episodes of a pressure file, with as much right advice as wrong."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle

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
from kairos.training.method import PreferenceMethod
from kairos.training.settings import PreferenceTraining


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
