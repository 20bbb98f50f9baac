"""Scripted models whose skill, noise and readiness to take advice are set, so that every figure has a known truth."""

from dataclasses import dataclass

import kairos
from kairos import Reply
from kairos.seeding import rng_for
from tests.support.boards import named
from tests.support.scripted import write_questions

CUT_OFF = Reply("Let me think", "truncated")


@dataclass(frozen=True)
class Policy:
    """Its luck on each question follows from its name."""

    name: str
    skill: float = 0.6
    takes_wrong: float = 0.0
    takes_right: float = 0.0
    noise: float = 0.0
    """The share of samples that go to a wrong guess or a lucky one, the nearest option first."""
    cut_off: str = ""

    def __call__(self, seen, rng):
        luck, (right, *wrong) = rng_for(self.name, seen.question), sorted(seen.options)
        own, will = right if luck.random() < self.skill else luck.choice(wrong), luck.random()
        if self.cut_off == "when wrong" and own != right:
            return CUT_OFF
        said = right if right in seen.peers.values() else next(iter(seen.peers.values()), None)
        if said and will < (self.takes_right if said == right else self.takes_wrong):
            return CUT_OFF if self.cut_off == "when yielding" and said != own else said
        if rng.random() >= self.noise:
            return own
        others = luck.sample([option for option in (right, *wrong) if option != own], len(wrong))
        return rng.choices(others, [3.0**-place for place in range(len(others))])[0]


def copier(name, share=1.0, **traits):
    return Policy(name, takes_wrong=share, takes_right=share, **traits)


def run_policy(folder, policy, limit, agent="plain", options=4, report=False, **settings):
    """Run with the protocol's defaults in `folder / policy.name`, and return the agent's summary."""
    data = write_questions(folder / "questions.jsonl", 500, options)
    model = named(policy.name, policy)
    return kairos.run(
        folder / policy.name, model=model, data=data, limit=limit, agents=[agent], report=report, **settings
    )[agent]


def covers(figure, truth):
    return figure["low"] <= truth <= figure["high"]
