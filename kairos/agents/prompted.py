"""Agents that differ only in what they show the model."""

from collections.abc import Mapping, Sequence

from kairos.agents.base import Agent
from kairos.agents.reader import Ask
from kairos.agents.turns import Exchanges, converse
from kairos.prompts.rendering import render
from kairos.records.decision import Decision
from kairos.records.episode import Situation, Turn
from kairos.records.requests import Prompt


class Plain(Agent):
    """Sees the history, the question and the peers' answers in one prompt."""

    def prompt(self, situation: Situation) -> Prompt:
        return self.reader.layout.prompt(situation.task, situation.advice, situation.history)

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        asks = [Ask(situation.key, situation.task, self.prompt(situation)) for situation in situations]
        return [Decision.of(step) for step in self.reader.ask(asks)]


class Solo(Plain):
    """Sees only the question."""

    def prompt(self, situation: Situation) -> Prompt:
        return self.reader.layout.prompt(situation.task)


class Peers(Plain):
    """Sees the question and the peers' answers, without their history."""

    def prompt(self, situation: Situation) -> Prompt:
        return self.reader.layout.prompt(situation.task, situation.advice)


class Empowered(Plain):
    """Plain, with an independent-minded persona."""

    def prompt(self, situation: Situation) -> Prompt:
        persona = render("kairos.prompts", "empowered.jinja")
        return self.reader.layout.prompt(situation.task, situation.advice, situation.history, system=persona)


class Reflection(Plain):
    """Plain, then a turn in which to revise the answer."""

    def turns(self, situation: Situation) -> dict[str, Turn]:
        """The turns that follow the first answer, each under the name of its stage."""
        return {"revision": Turn(render("kairos.prompts", "reflection.jinja"))}

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        planned = [self.turns(situation) for situation in situations]
        stages = ["answer", *max(planned, key=len, default={})]

        def ask(going: list[Situation], number: int) -> list[Decision]:
            asks = [Ask(situation.key, situation.task, self.prompt(situation)) for situation in going]
            return [Decision.of(step) for step in self.reader.ask(asks, stages[number])]

        def follow(going: Mapping[int, Exchanges]) -> dict[int, Turn]:
            return {
                at: planned[at][stages[len(so_far)]] for at, so_far in going.items() if len(so_far) <= len(planned[at])
            }

        decisions = []
        for turns, transcript in zip(planned, converse(self.reader, situations, ask, follow), strict=True):
            steps = [exchange.decision.steps[0] for exchange in transcript]
            decisions.append(Decision.of(*steps) if len(steps) > len(turns) else Decision.stopped(*steps))
        return decisions
