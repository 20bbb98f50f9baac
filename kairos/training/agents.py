"""Agents with GRPO's two system prompts, so that a policy is evaluated on the prompts it was trained on."""

from typing import ClassVar

from kairos.agents.prompted import Plain
from kairos.agents.tally import Tags
from kairos.prompts.rendering import render
from kairos.records.episode import Situation
from kairos.records.requests import Prompt

AGENTS = {"none": "plain", "normal": "reasoned", "debate": "inner-debate"}
"""The agent that has each system prompt."""


def system_prompt(name: str, tags: Tags) -> str:
    return "" if name == "none" else render("kairos.training", f"{name}.jinja", opening=tags[0], closing=tags[1])


class Reasoned(Plain):
    """Plain, told to reason before it answers."""

    system: ClassVar[str] = "normal"

    def prompt(self, situation: Situation) -> Prompt:
        system = system_prompt(self.system, self.reader.decoding.tags)
        return self.reader.layout.prompt(situation.task, situation.advice, situation.history, system=system)


class InnerDebate(Reasoned):
    """Plain, told to argue with itself in several voices before it answers."""

    system = "debate"
