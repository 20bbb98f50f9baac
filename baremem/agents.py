"""BaRe-Mem, its ablation and its control, as agents under any protocol."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

from baremem.memory import OWN, Event, Memory
from baremem.rule import ConsultRule, attention_bias, reversed_by_rank
from baremem.settings import ConsultSettings, MemorySettings, SteeringSettings
from baremem.states import Candidates, States, read_states
from baremem.texts import is_right
from kairos.agents.base import Agent
from kairos.agents.own_votes import BASELINE, verified_rounds
from kairos.agents.reader import Ask, Reader
from kairos.agents.tally import heaviest
from kairos.models.base import Capability
from kairos.records.decision import Decision, Step
from kairos.records.episode import Feedback, Round, Situation
from kairos.records.questions import Answer, Task
from kairos.records.requests import Prompt
from kairos.seeding import rng_for
from kairos.settings import Settings

_KEPT_HISTORIES = 256
_DECIMALS = 4

Outcomes = Sequence[bool | None]
"""Whether each piece of advice was right, and last the own answer."""


@dataclass(frozen=True)
class Prediction:
    """What was believed about one question before its outcome was known."""

    reliabilities: tuple[float, ...]
    """Of each piece of advice, in order."""
    kappa: float
    gain: float
    """How much more accurate consulting is predicted to be than answering alone."""
    own: Answer | None
    own_counts: bool
    """False when the call itself failed, which says nothing about the model's skill."""
    advised: Answer | None = None
    advised_counts: bool = False


@dataclass
class Experience:
    """All that the agent has learned from one stream, or from one history."""

    memory: Memory
    rules: defaultdict[str, ConsultRule] = field(default_factory=lambda: defaultdict(ConsultRule))
    """One for each kind of task."""
    awaiting: dict[str, Prediction] = field(default_factory=dict)
    """By the situation's key."""


class BareMem(Agent[ConsultSettings]):
    """Answers alone, reads the memory, and consults under an attention bias when the rule expects that to pay."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"embed", "steer"})
    learns = weighs_advice = True
    baseline = BASELINE
    options_type: ClassVar[type[Settings]] = ConsultSettings
    falls_back: ClassVar[bool] = True
    """Where only one of the two calls gives an answer, it takes that one."""
    shadows_history: ClassVar[bool] = True
    """In a history's rounds, it runs every declined consultation."""
    learns_outside_streams: ClassVar[bool] = True

    def __init__(self, reader: Reader, options: ConsultSettings | None = None) -> None:
        super().__init__(reader, options)
        self.experience = self.new_experience(self.options)
        self._in_stream = False
        self._from_history: dict[tuple[Round, ...], Experience] = {}
        self._prepared: dict[tuple[str, Task], Step] = {}
        self._states: dict[Candidates, States] = {}

    def new_experience(self, settings: MemorySettings) -> Experience:
        return Experience(Memory(settings, self.reader.seed))

    def wants_letter_logprobs(self) -> bool:
        return False

    def consultation(self, situation: Situation, reliabilities: Sequence[float]) -> Prompt:
        bias = attention_bias(reliabilities, self.options.gamma)
        return self.reader.layout.prompt(situation.task, situation.advice, bias=bias)

    def consults(self, reading: Prediction) -> bool:
        return reading.gain >= 0

    def shadows(self, situation: Situation) -> bool:
        """Whether to run a declined consultation anyway. Without any, the rule cannot see advisors improve."""
        return bool(rng_for("shadow", self.reader.seed, situation.key).random() < self.options.shadow)

    def prepare(self, situations: Sequence[Situation]) -> None:
        self._in_stream = True
        self._prepared, self._states = {}, {}
        alone = self._alone(situations)
        self._prepared = {(seen.key, seen.task): own for seen, own in zip(situations, alone, strict=True)}
        if self.experience.memory.dims:
            batch = [_candidates(situation, own.answer) for situation, own in zip(situations, alone, strict=True)]
            self._states = dict(zip(batch, read_states(self.reader, batch), strict=True))

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        histories = [() if self._in_stream else situation.history for situation in situations]
        learned = self._learn_histories([history for history in dict.fromkeys(histories) if history])
        experiences = [learned[history] if history else self.experience for history in histories]
        live = [not history and (self._in_stream or self.learns_outside_streams) for history in histories]
        decisions = self._decide(situations, [each or self.experience for each in experiences], live, shadow=False)
        return [
            decision if experience else Decision(None, "pending")
            for decision, experience in zip(decisions, experiences, strict=True)
        ]

    def observe(self, feedback: Feedback) -> None:
        self._learn(self.experience, feedback.situation, feedback.correct)

    def describe(self, situation: Situation, own: Step, states: States | None) -> Event:
        """What the memory reads of a situation's candidates, the own answer last."""
        return _event(situation, states)

    def remember(self, experience: Experience, situation: Situation, event: Event, reading: Prediction) -> None:
        experience.awaiting[situation.key] = reading

    def write(self, experience: Experience, situation: Situation, outcomes: Outcomes, advised: bool | None) -> None:
        """Write one verified question to the memory and the rule. `advised` is the consultation's outcome."""
        reading = experience.awaiting[situation.key]
        (states,) = self._states_of([(situation, reading.own, experience)])
        experience.memory.write(_event(situation, states), outcomes)
        if advised is not None:
            experience.rules[situation.task.kind].learn(max(reading.reliabilities), reading.kappa, advised)

    def _learn(self, experience: Experience, situation: Situation, judge: Callable[[Answer], bool]) -> None:
        if (reading := experience.awaiting.get(situation.key)) is None:
            return

        def right(answer: Answer | None) -> bool:
            """An unreadable answer was not a right one."""
            return answer is not None and judge(answer)

        own = right(reading.own) if reading.own_counts else None
        advised = right(reading.advised) if reading.advised_counts else None
        self.write(experience, situation, [*(right(each.answer) for each in situation.advice), own], advised)
        del experience.awaiting[situation.key]

    def _states_of(self, cases: Sequence[tuple[Situation, Answer | None, Experience]]) -> list[States | None]:
        wanted = [_candidates(seen, own) if experience.memory.dims else None for seen, own, experience in cases]
        missing = [each for each in wanted if each and each not in self._states]
        fresh = dict(zip(missing, read_states(self.reader, missing), strict=True))
        return [each and (fresh.get(each) or self._states[each]) for each in wanted]

    def _alone(self, situations: Sequence[Situation]) -> list[Step]:
        missing = [seen for seen in situations if (seen.key, seen.task) not in self._prepared]
        asks = [Ask(seen.key, seen.task, self.reader.layout.prompt(seen.task)) for seen in missing]
        fresh = iter(self.reader.ask(asks, letter_logprobs=self.wants_letter_logprobs()))
        return [self._prepared.get((seen.key, seen.task)) or next(fresh) for seen in situations]

    def _decide(
        self, situations: Sequence[Situation], experiences: Sequence[Experience], live: Sequence[bool], shadow: bool
    ) -> list[Decision]:
        """Only a `live` situation may get feedback. The others leave their experience untouched."""
        alone = self._alone(situations)
        states = self._states_of(list(zip(situations, (own.answer for own in alone), experiences, strict=True)))
        events = list(map(self.describe, situations, alone, states))
        readings, asks = [], {}
        for index, (seen, own, experience) in enumerate(zip(situations, alone, experiences, strict=True)):
            if live[index]:
                experience.memory.notice(events[index])
            readings.append(reading := _read(seen, own, events[index], experience))
            shadowed = live[index] and (shadow or self.shadows(seen))
            if seen.advice and (shadowed or own.answer is None or self.consults(reading)):
                asks[index] = Ask(seen.key, seen.task, self.consultation(seen, reading.reliabilities))
        advised = dict(zip(asks, self.reader.ask(list(asks.values())), strict=True))
        decisions = []
        for index, (seen, own, reading) in enumerate(zip(situations, alone, readings, strict=True)):
            if step := advised.get(index):
                reading = replace(reading, advised=step.answer, advised_counts=_counts(step))
            if live[index]:
                self.remember(experiences[index], seen, events[index], reading)
            decisions.append(self._decision(seen, reading, own, step))
        return decisions

    def _decision(self, situation: Situation, reading: Prediction, own: Step, advised: Step | None) -> Decision:
        if advised is None:
            steps, consulted = [own], False
        else:
            consulted = self.consults(reading)
            steps = [own, replace(advised, stage="consultation" if consulted or own.answer is None else "shadow")]
            if self.falls_back and (own.answer is None) != (advised.answer is None):
                consulted = own.answer is None
        decision = Decision.of(*steps, final=int(consulted), consulted=consulted, kappa=reading.kappa)
        if situation.advice:
            named = {each.peer: p for each, p in zip(situation.advice, reading.reliabilities, strict=True)}
            trusted = heaviest(dict(named.items()), (self.reader.seed, situation.key))
            decision.details.update(reliabilities=named, trusted=trusted, gain=reading.gain)
        return decision

    def _learn_histories(self, histories: Sequence[tuple[Round, ...]]) -> dict[tuple[Round, ...], Experience | None]:
        """Live through each history's verified rounds, side by side. None where a reply is still pending."""
        rounds = {history: verified_rounds(history) for history in histories if history not in self._from_history}
        fresh = {history: self.new_experience(self._settings_for(len(past))) for history, past in rounds.items()}
        for number in range(max(map(len, rounds.values()), default=0)):
            going = [history for history in fresh if number < len(rounds[history])]
            seen = [rounds[history][number][0] for history in going]
            decisions = self._decide(seen, [fresh[each] for each in going], [True] * len(going), self.shadows_history)
            for history, decision in zip(going, decisions, strict=True):
                situation, outcome = rounds[history][number]
                if decision.pending:
                    del fresh[history]
                else:
                    self._learn(fresh[history], situation, partial(is_right, situation.task, outcome))
        known = self._from_history | fresh
        self._from_history = dict(list(known.items())[-_KEPT_HISTORIES:])
        return {history: known.get(history) for history in histories}

    def _settings_for(self, rounds: int) -> MemorySettings:
        """Hidden states are not read for a history too short to make use of them."""
        needed = self.options.warmup if self.options.projection == "warmup" else 1
        settings: MemorySettings = self.options
        return settings if rounds >= needed else settings.model_copy(update={"projection": "none"})


class AdvisorsWithMemory(BareMem):
    """Always consults: the attention bias without the rule."""

    options_type = SteeringSettings
    falls_back = False

    def consults(self, reading: Prediction) -> bool:
        return True

    def shadows(self, situation: Situation) -> bool:
        return False


class ReversedBareMem(BareMem):
    """The control: the advisor who is trusted most is muted most."""

    def consultation(self, situation: Situation, reliabilities: Sequence[float]) -> Prompt:
        return super().consultation(situation, reversed_by_rank(reliabilities))


def _candidates(situation: Situation, own: Answer | None) -> Candidates:
    return situation.task, (*(advice.answer for advice in situation.advice), own)


def _event(situation: Situation, states: States | None) -> Event:
    return Event((*(advice.peer for advice in situation.advice), OWN), states)


def _counts(step: Step) -> bool:
    return step.status not in ("failed", "pending")


def _read(situation: Situation, own: Step, event: Event, experience: Experience) -> Prediction:
    *reliabilities, kappa = (round(estimate, _DECIMALS) for estimate in experience.memory.read(event))
    gain = experience.rules[situation.task.kind].gain(max(reliabilities), kappa) if reliabilities else 0.0
    return Prediction(tuple(reliabilities), kappa, round(gain, _DECIMALS), own.answer, _counts(own))
