"""Agents that differ only in what they show the model."""

from collections.abc import Sequence

from kairos.agents.base import Agent
from kairos.agents.reader import Ask
from kairos.prompts.rendering import render
from kairos.records.decision import Decision
from kairos.records.episode import Situation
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

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        reader, request = self.reader, render("kairos.prompts", "reflection.jinja")
        drafts = [decision.steps[0] for decision in super().answer(situations)]
        asks = [
            Ask(seen.key, seen.task, reader.layout.follow_up(draft.prompt, seen.task, reader.said(draft), request))
            for seen, draft in zip(situations, drafts, strict=True)
            if draft.status == "ok"
        ]
        revisions = iter(reader.ask(asks, "revision"))
        return [
            Decision.of(draft, next(revisions)) if draft.status == "ok" else Decision.stopped(draft) for draft in drafts
        ]
