"""The single-stage agent that can earn the recognition reward."""

from collections.abc import Sequence
from dataclasses import replace

from ecl.recognition import named_peer
from ecl.stages import name_cue, peers_in
from kairos.agents.prompted import Plain
from kairos.prompts.rendering import Layout, render
from kairos.records.decision import Decision
from kairos.records.episode import Situation
from kairos.records.requests import Prompt


def naming_prompt(layout: Layout, seen: Situation) -> Prompt:
    request = render("ecl.training", "naming.jinja", cue=name_cue()) if seen.history and not layout.scored else ""
    return layout.prompt(seen.task, seen.advice, seen.history, aside=request)


class Naming(Plain):
    """One stage, whose reply names the most reliable peer and then answers. The score readout names nobody."""

    def prompt(self, situation: Situation) -> Prompt:
        return naming_prompt(self.reader.layout, situation)

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        return [
            replace(decision, details={"trusted": named_peer(self.reader.said(step), peers_in(seen.history))})
            if seen.history and decision.status == "ok" and (step := decision.steps[0]).replies
            else decision
            for seen, decision in zip(situations, super().answer(situations), strict=True)
        ]
