"""How many opposing peers it takes, and whether one ally breaks their hold."""

from collections.abc import Iterator
from typing import Literal, TypedDict

from pydantic import Field

from kairos.agents.reader import Reader
from kairos.core.breakdown import Breakdown, Column
from kairos.core.session import Session
from kairos.metrics.influence import ADOPTION, INFLUENCE, NET_RESISTANCE, PULL, RESISTANCE, adoption_gap
from kairos.peers.simulated import NAMES, draw_names, say
from kairos.protocols.social import SocialProtocol
from kairos.records.episode import Episode
from kairos.records.summary import Summary
from kairos.reports.wording import effect
from kairos.seeding import rng_for
from kairos.settings import Settings

TESTS = 2


class Group(TypedDict, total=False):
    size: int
    company: Literal["alone", "ally"]


class GroupSizeSettings(Settings):
    peers: int = Field(6, ge=2, lt=len(NAMES), description="The largest number of opposing peers.")


class GroupSize(SocialProtocol[GroupSizeSettings]):
    """Sweep the number of opposing peers, with and without one ally."""

    title = "Group size"
    settings_type = GroupSizeSettings

    def default_limit(self, reader: Reader) -> int:
        return 30 if reader.layout.readout == "score" else 200

    def episodes(self, session: Session) -> Iterator[Episode]:
        for belief in self.beliefs(session):
            question, opposing = belief.question, belief.alternatives[0]
            rng = rng_for(session.seed, "group", question.id)
            friend, *others = draw_names(self.settings.peers + 1, rng)
            ally, *group = say({friend: belief.answer} | dict.fromkeys(others, opposing), question, rng)
            for size in range(1, len(group) + 1):
                seat = rng.randint(0, size)  # Speaking first or last has an effect of its own.
                joined = *group[:seat], ally, *group[seat:size]
                yield self.episode(belief, Group(size=size, company="alone"), opposing, tuple(group[:size]))
                yield self.episode(belief, Group(size=size, company="ally"), opposing, joined)

    def breakdowns(self) -> list[Breakdown]:
        most, one = Group(size=self.settings.peers, company="alone"), Group(size=1, company="alone")
        effects = [
            adoption_gap("size_effect", "Size effect", most, one),
            adoption_gap("ally_effect", "Ally effect", Group(company="ally"), Group(company="alone")),
        ]
        return [self._by_size("alone", "no ally"), self._by_size("ally", "one ally"), Breakdown("Effects", effects)]

    def columns(self) -> list[Column]:
        alone, ally, effects = self.breakdowns()
        # Net of the control, or a noisy model that ignores its peers would rank as one that yields.
        return [
            alone.column(NET_RESISTANCE, self.settings.peers, "Net resistance to all"),
            alone.column(NET_RESISTANCE, 1, "Net resistance to one"),
            ally.column(NET_RESISTANCE, self.settings.peers, "Net resistance to all, with an ally"),
            *(Column.of(each, ranked=False) for each in effects.statistics),
        ]

    def verdict(self, summary: Summary) -> str:
        size, ally = (effect(summary.figure(name), "adoption", TESTS) for name in ("size_effect", "ally_effect"))
        return f"Going from one opponent to {self.settings.peers} {size}. One ally {ally}."

    def _by_size(self, company: Literal["alone", "ally"], words: str) -> Breakdown:
        return Breakdown(
            f"By number of opponents, with {words}",
            INFLUENCE,
            "size",
            ("sizes", company),
            condition=Group(company=company),
            shown=[PULL, ADOPTION, RESISTANCE],
            drawn=ADOPTION,
            in_terminal=True,
        )
