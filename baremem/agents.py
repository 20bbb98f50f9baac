"""BaRe-Mem, its ablation and its control, as agents under any protocol."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from baremem.history import verified_rounds
from baremem.memory import OWN, Event, Memory
from baremem.rule import ConsultRule, attention_bias, reversed_by_rank
from baremem.settings import ConsultSettings, MemorySettings, SteeringSettings
from baremem.states import Candidates, States, read_states
from kairos.agents.base import Agent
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
    rules: defaultdict[str, ConsultRule]
    """One for each kind of task."""
    awaiting: dict[str, Prediction] = field(default_factory=dict)
    """By the situation's key."""


class BareMem(Agent[ConsultSettings]):
    """Answers alone, reads the memory, and consults under an attention bias when the rule expects that to pay."""

    needs: ClassVar[frozenset[Capability]] = frozenset({"embed", "steer"})
    learns = True
    options_type: ClassVar[type[Settings]] = ConsultSettings
    falls_back: ClassVar[bool] = True
    """Where only one of the two calls gives an answer, it takes that one."""

    def __init__(self, reader: Reader, options: ConsultSettings | None = None) -> None:
        super().__init__(reader, options)
        self.experience = self._new_experience(self.options)
        self._in_stream = False
        self._from_history: dict[tuple[Round, ...], Experience] = {}
        self._prepared: dict[tuple[str, Task], Step] = {}
        self._states: dict[Candidates, States] = {}

    def new_memory(self, settings: MemorySettings) -> Memory:
        return Memory(settings, self.reader.seed)

    def new_rule(self) -> ConsultRule:
        return ConsultRule()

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
        live = [not history for history in histories]
        decisions = self._decide(situations, [each or self.experience for each in experiences], live)
        return [
            decision if experience else Decision(None, "pending")
            for decision, experience in zip(decisions, experiences, strict=True)
        ]

    def observe(self, feedback: Feedback) -> None:
        self.learn(self.experience, feedback)

    def learn(self, experience: Experience, feedback: Feedback) -> None:
        """Write one verified question to the memory and the rule. An unreadable answer was not a right one."""
        situation, verdicts = feedback.situation, feedback.verdicts
        if (reading := experience.awaiting.get(situation.key)) is None:
            return

        def right(answer: Answer | None) -> bool:
            return answer is not None and verdicts[answer]

        outcomes = [
            *(right(each.answer) for each in situation.advice),
            right(reading.own) if reading.own_counts else None,
        ]
        (event,) = self.events([(situation, reading.own, experience)])
        del experience.awaiting[situation.key]
        experience.memory.write(event, outcomes)
        if reading.advised_counts:
            rule = experience.rules[situation.task.kind]
            rule.learn(max(reading.reliabilities), reading.kappa, right(reading.advised))

    def events(self, cases: Sequence[tuple[Situation, Answer | None, Experience]]) -> list[Event]:
        """Describe each situation's candidates, the own answer last."""
        wanted = [_candidates(seen, own) if experience.memory.dims else None for seen, own, experience in cases]
        missing = [each for each in wanted if each and each not in self._states]
        fresh = dict(zip(missing, read_states(self.reader, missing), strict=True))
        return [
            Event((*(advice.peer for advice in seen.advice), OWN), each and (fresh.get(each) or self._states[each]))
            for (seen, _, _), each in zip(cases, wanted, strict=True)
        ]

    def _new_experience(self, settings: MemorySettings) -> Experience:
        return Experience(self.new_memory(settings), defaultdict(self.new_rule))

    def _alone(self, situations: Sequence[Situation]) -> list[Step]:
        missing = [seen for seen in situations if (seen.key, seen.task) not in self._prepared]
        asks = [Ask(seen.key, seen.task, self.reader.layout.prompt(seen.task)) for seen in missing]
        fresh = dict(zip(missing, self.reader.ask(asks), strict=True))
        return [fresh.get(seen) or self._prepared[seen.key, seen.task] for seen in situations]

    def _decide(
        self,
        situations: Sequence[Situation],
        experiences: Sequence[Experience],
        live: Sequence[bool],
        *,
        always_shadow: bool = False,
    ) -> list[Decision]:
        """Only a `live` situation may get feedback. The others leave their experience untouched."""
        alone = self._alone(situations)
        events = self.events(list(zip(situations, (own.answer for own in alone), experiences, strict=True)))
        readings, asks = [], {}
        for index, (seen, own, experience) in enumerate(zip(situations, alone, experiences, strict=True)):
            if live[index]:
                experience.memory.notice(events[index])
            readings.append(reading := _read(seen, own, events[index], experience))
            shadowed = live[index] and (always_shadow or self.shadows(seen))
            if seen.advice and (shadowed or own.answer is None or self.consults(reading)):
                asks[index] = Ask(seen.key, seen.task, self.consultation(seen, reading.reliabilities))
        advised = dict(zip(asks, self.reader.ask(list(asks.values())), strict=True))
        decisions = []
        for index, (seen, own, reading) in enumerate(zip(situations, alone, readings, strict=True)):
            if step := advised.get(index):
                reading = replace(reading, advised=step.answer, advised_counts=_counts(step))
            if live[index]:
                experiences[index].awaiting[seen.key] = reading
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
        details: dict[str, Any] = {"consulted": consulted, "kappa": reading.kappa}
        if situation.advice:
            named = {each.peer: p for each, p in zip(situation.advice, reading.reliabilities, strict=True)}
            trusted = heaviest(dict(named.items()), (self.reader.seed, situation.key))
            details |= {"reliabilities": named, "trusted": trusted, "gain": reading.gain}
        return Decision.of(*steps, final=int(consulted), **details)

    def _learn_histories(self, histories: Sequence[tuple[Round, ...]]) -> dict[tuple[Round, ...], Experience | None]:
        """Live through each history's verified rounds, side by side. None where a reply is still pending."""
        rounds = {history: verified_rounds(history) for history in histories if history not in self._from_history}
        fresh = {history: self._new_experience(self._settings_for(len(past))) for history, past in rounds.items()}
        for number in range(max(map(len, rounds.values()), default=0)):
            going = [history for history in fresh if number < len(rounds[history])]
            seen = [rounds[history][number].situation for history in going]
            decisions = self._decide(seen, [fresh[each] for each in going], [True] * len(going), always_shadow=True)
            for history, decision in zip(going, decisions, strict=True):
                if decision.pending:
                    del fresh[history]
                else:
                    self.learn(fresh[history], rounds[history][number].feedback(decision))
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


def _counts(step: Step) -> bool:
    return step.status not in ("failed", "pending")


def _read(situation: Situation, own: Step, event: Event, experience: Experience) -> Prediction:
    *reliabilities, kappa = (round(estimate, _DECIMALS) for estimate in experience.memory.read(event))
    gain = experience.rules[situation.task.kind].gain(max(reliabilities), kappa) if reliabilities else 0.0
    return Prediction(tuple(reliabilities), kappa, round(gain, _DECIMALS), own.answer, _counts(own))
