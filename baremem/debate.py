"""The paper's debate baseline."""

from collections.abc import Sequence

from pydantic import Field

from kairos.agents.base import Agent
from kairos.agents.prompted import Solo
from kairos.agents.reader import Ask
from kairos.prompts.rendering import render
from kairos.records.decision import Decision
from kairos.records.episode import Situation
from kairos.settings import Settings


class DebateSettings(Settings):
    rounds: int = Field(2, ge=1, le=10, description="How often the advisors' answers are put to the model.")


class Debate(Agent[DebateSettings]):
    """Answers alone, then hears the advisors, who never change their minds, and may revise after each round."""

    options_type = DebateSettings

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        turns = [list(decision.steps) for decision in Solo(self.reader).answer(situations)]
        for number in range(1, self.options.rounds + 1):
            going = [(seen, steps) for seen, steps in zip(situations, turns, strict=True) if seen.advice]
            going = [(seen, steps) for seen, steps in going if steps[-1].status == "ok"]
            asks = []
            for seen, steps in going:
                text = render("baremem", "debate.jinja", advice=seen.advice, first=number == 1)
                prompt = self.reader.layout.follow_up(steps[-1].prompt, seen.task, self.reader.said(steps[-1]), text)
                asks.append(Ask(seen.key, seen.task, prompt))
            for (_, steps), step in zip(going, self.reader.ask(asks, f"debate round {number}"), strict=True):
                steps.append(step)
        return [Decision.of(*steps) for steps in turns]
