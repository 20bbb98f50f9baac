"""The paper's debate baseline."""

from pydantic import Field

from kairos.agents.prompted import Reflection, Solo
from kairos.prompts.rendering import render
from kairos.records.episode import Situation, Turn
from kairos.settings import Settings


class DebateSettings(Settings):
    rounds: int = Field(2, ge=1, le=10, description="How often the advisors' answers are put to the model.")


class Debate(Reflection, Solo):
    """Answers alone, then hears the advisors, who never change their minds, and may revise after each round."""

    options_type = DebateSettings
    options: DebateSettings

    def turns(self, situation: Situation) -> dict[str, Turn]:
        return {
            f"debate round {number}": Turn(
                render("baremem", "debate.jinja", advice=situation.advice, first=number == 1)
            )
            for number in (range(1, self.options.rounds + 1) if situation.advice else ())
        }
