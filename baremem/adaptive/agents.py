"""The adaptive agent, and its variant for served models."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, cast

from baremem.adaptive.memory import AdaptiveMemory, AdaptiveRule, Heard
from baremem.adaptive.settings import AdaptiveSettings, ServedSettings
from baremem.agents import BareMem, Experience, Outcomes, Prediction
from baremem.memory import OWN, Event
from baremem.settings import MemorySettings
from baremem.states import States
from baremem.trust.ensemble import Pending
from baremem.trust.similar import words_of
from baremem.trust.voting import RoundAnswers
from kairos.agents.votes import choices_of, meaning
from kairos.models.base import Capability
from kairos.prompts.rendering import render
from kairos.records.decision import Step
from kairos.records.episode import Situation
from kairos.records.requests import Prompt
from kairos.settings import Settings


class Adaptive(BareMem):
    """BaRe-Mem that expects its peers to change, and that learns from every round, verified or not."""

    options_type: ClassVar[type[Settings]] = AdaptiveSettings
    shadows_history = False
    learns_outside_streams = False
    """There, questions are unrelated, and an answer must not depend on their order."""

    def new_experience(self, settings: MemorySettings) -> Experience:
        return Experience(AdaptiveMemory(cast(AdaptiveSettings, settings), self.reader.seed), defaultdict(AdaptiveRule))

    def wants_letter_logprobs(self) -> bool:
        return "score" not in self.reader.model.capabilities

    def consults(self, reading: Prediction) -> bool:
        return reading.gain > 0

    def describe(self, situation: Situation, own: Step, states: States | None) -> Heard:
        task, confidence = situation.task, own.confidence
        peers = tuple(each.peer for each in situation.advice)
        answers = tuple(meaning(each.answer, task) for each in situation.advice)
        heard = RoundAnswers(
            peers, answers, meaning(own.answer, task), confidence, choices_of(task), words_of(task.text)
        )
        # What the model makes of an answer must count once: through its confidence, or else its own answer's state.
        if states:
            states = States(states.question, (*[None] * len(peers), states.answers[-1] if confidence is None else None))
        return Heard((*peers, OWN), states, round_answers=heard)

    def remember(self, experience: Experience, situation: Situation, event: Event, reading: Prediction) -> None:
        memory = cast(AdaptiveMemory, experience.memory)
        pending = memory.trust.listen(memory.forecast(event))
        experience.awaiting[situation.key] = _Remembered(**vars(reading), event=event, pending=pending)
        cast(AdaptiveRule, experience.rules[situation.task.kind]).age()

    def write(self, experience: Experience, situation: Situation, outcomes: Outcomes, advised: bool | None) -> None:
        reading, memory = cast(_Remembered, experience.awaiting[situation.key]), cast(AdaptiveMemory, experience.memory)
        memory.trust.verify(reading.pending, outcomes)
        memory.write(reading.event, outcomes)
        if advised is not None and (own := outcomes[-1]) is not None:
            rule = cast(AdaptiveRule, experience.rules[situation.task.kind])
            rule.learn_gain(max(reading.reliabilities), reading.kappa, advised - own)


class ServedAdaptive(Adaptive):
    """Needs no hidden states and no steering: it leaves out weak advice, and says how far it trusts the rest."""

    needs: ClassVar[frozenset[Capability]] = frozenset()
    options_type = ServedSettings
    options: ServedSettings

    def consultation(self, situation: Situation, reliabilities: Sequence[float]) -> Prompt:
        least = self.options.keep * max(reliabilities)
        kept = [(advice, p) for advice, p in zip(situation.advice, reliabilities, strict=True) if p >= least]
        ranking = sorted(((advice.peer, p) for advice, p in kept), key=lambda item: -item[1])
        notes = render("baremem.adaptive", "trust.jinja", ranking=ranking)
        return self.reader.layout.prompt(situation.task, tuple(advice for advice, _ in kept), preamble=notes)


@dataclass(frozen=True, kw_only=True)
class _Remembered(Prediction):
    event: Event
    pending: Pending
