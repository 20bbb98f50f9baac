"""Put a batch of episodes to an agent: once, or for as many turns as their protocol gives."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from kairos.agents.base import Agent
from kairos.agents.turns import SAID, Exchanges, converse
from kairos.core.session import Session
from kairos.errors import KairosError, unknown_name
from kairos.peers.live import ModelPeer
from kairos.records.decision import Decision
from kairos.records.episode import Advice, Episode, Exchange, Situation, Turn
from kairos.seeding import digest

_AGENT = "Player"
"""What a live peer calls the agent."""


def answer_once(agent: Agent, episodes: Sequence[Episode]) -> list[Exchanges]:
    situations = [episode.situation for episode in episodes]
    return [[Exchange(*pair)] for pair in zip(situations, _answer(agent, situations), strict=True)]


class Conversations:
    def __init__(self, session: Session) -> None:
        self._session, self._next_turn = session, session.plan.protocol.next_turn

    def __call__(self, agent: Agent, episodes: Sequence[Episode]) -> list[Exchanges]:
        def answer(going: list[Situation], number: int) -> list[Decision]:
            if not number and self._session.plan.protocol.starts_from_belief:
                return [Decision(each.facts["belief"], details={SAID: each.said}) for each in episodes]
            return _answer(agent, [replace(each, key=digest(each.key, number)) if number else each for each in going])

        situations = [episode.situation for episode in episodes]
        turns = partial(self._turns, episodes)
        transcripts = converse(agent.reader, situations, answer, turns, weighs_advice=agent.weighs_advice)
        for episode, transcript in zip(episodes, transcripts, strict=True):
            # A turn that its speaker left empty was never put, so the answer before it must not stand as the last.
            if transcript[-1].decision.status == "ok" and self._next_turn(episode, transcript):
                transcript.append(
                    Exchange(
                        transcript[-1].situation,
                        Decision(None, "failed", details={"cause": "A live peer gave no answer."}),
                    )
                )
        return transcripts

    def with_belief_kept(self, episodes: Sequence[Episode]) -> list[Episode]:
        """Fix each episode's turns as they go for a model that never moves, with what its live peers then say."""
        kept = {each.key: Decision(each.facts["belief"], details={SAID: each.said}) for each in episodes}
        told: list[list[Turn]] = [[] for _ in episodes]

        def turns(going: Mapping[int, Exchanges]) -> dict[int, Turn]:
            for at, turn in (found := self._turns(episodes, going)).items():
                told[at].append(replace(turn, speakers=()))
            return found

        situations = [episode.situation for episode in episodes]
        converse(self._session.reader, situations, lambda going, _: [kept[each.key] for each in going], turns)
        return [replace(episode, turns=tuple(each)) for episode, each in zip(episodes, told, strict=True)]

    @cached_property
    def _peers(self) -> dict[str, ModelPeer]:
        return {peer.name: peer for peer in self._session.plan.protocol.live_peers(self._session)}

    def _turns(self, episodes: Sequence[Episode], going: Mapping[int, Exchanges]) -> dict[int, Turn]:
        turns = {at: turn for at, transcript in going.items() if (turn := self._next_turn(episodes[at], transcript))}
        for name in dict.fromkeys(name for turn in turns.values() for name in turn.speakers):
            if name not in self._peers:
                raise unknown_name("live peer", name, self._peers)
            asked = [at for at, turn in turns.items() if name in turn.speakers]
            given = self._peers[name].respond(
                [episodes[at].question.task for at in asked],
                [_heard(going[at]) for at in asked],
                [turns[at].position for at in asked],
            )
            for at, advice in zip(asked, given, strict=True):
                turn = turns.pop(at)
                turns |= {at: replace(turn, advice=(*turn.advice, advice))} if advice else {}
        return turns


def _heard(transcript: Exchanges) -> tuple[Advice, ...]:
    """All that was said, in order."""
    heard, told = list(transcript[0].situation.advice), 0
    for exchange in transcript:
        heard += exchange.situation.later_advice[told:]
        heard.append(Advice(_AGENT, " ".join(exchange.said.split()), exchange.decision.answer))
        told = len(exchange.situation.later_advice)
    return tuple(heard)


def _answer(agent: Agent, situations: list[Situation]) -> list[Decision]:
    """Refuse what cannot be an answer. Stored, it would count as a wrong one, and a mended agent would not be asked."""
    decisions, name = agent.answer(situations), type(agent).__name__
    one_each = isinstance(decisions, list | tuple) and len(decisions) == len(situations)
    if not (one_each and all(isinstance(decision, Decision) for decision in decisions)):
        raise KairosError(f"{name}.answer must return a list with one Decision for each situation.")
    for situation, decision in zip(situations, decisions, strict=True):
        answer, count = decision.answer, len(situation.task.options)
        fits = type(answer) is int and 0 <= answer < count if count else isinstance(answer, str)
        if not (fits or answer is None):
            wanted = f"an option's index, as an int from 0 to {count - 1}" if count else "text"
            raise KairosError(f"{name} answered {answer!r}. Give Decision {wanted}.")
    return decisions
