"""The adaptive agent, and its variant for served models."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from typing import ClassVar, cast

from baremem.adaptive.memory import AdaptiveMemory, Heard
from baremem.adaptive.rule import AdaptiveRule
from baremem.adaptive.settings import AdaptiveSettings, ServedSettings
from baremem.adaptive.trust import RoundAnswers
from baremem.agents import BareMem, Experience, Prediction
from baremem.memory import Event
from baremem.settings import MemorySettings
from baremem.states import States
from kairos.agents.reader import Ask, Reader
from kairos.answers.free import canonical
from kairos.models.base import Capability
from kairos.prompts.rendering import render
from kairos.records.decision import Decision, Step, softmax
from kairos.records.episode import Feedback, Situation
from kairos.records.questions import LETTERS, Answer, Task
from kairos.records.requests import Prompt
from kairos.settings import Settings

_FREE_CHOICES = 4
"""A free answer is weighed as if it were one of this many."""


class Adaptive(BareMem):
    """BaRe-Mem that expects its peers to change, and that learns from every round, verified or not."""

    options_type: ClassVar[type[Settings]] = AdaptiveSettings

    def __init__(self, reader: Reader, options: AdaptiveSettings | None = None) -> None:
        super().__init__(reader, options)
        self._confidences: dict[tuple[str, Task], float | None] = {}
        self._heard: list[Heard] = []

    def new_memory(self, settings: MemorySettings) -> AdaptiveMemory:
        return AdaptiveMemory(cast(AdaptiveSettings, settings), self.reader.seed)

    def new_rule(self) -> AdaptiveRule:
        return AdaptiveRule()

    def consults(self, reading: Prediction) -> bool:
        return reading.gain > 0

    def shadows(self, situation: Situation) -> bool:
        return bool(self.options.shadow) and super().shadows(situation)

    def events(self, cases: Sequence[tuple[Situation, Answer | None, Experience]]) -> list[Event]:
        self._heard = [
            _hear(event, seen, own, self._confidences[seen.key, seen.task])
            for event, (seen, own, _) in zip(super().events(cases), cases, strict=True)
        ]
        return list(self._heard)

    def learn(self, experience: Experience, feedback: Feedback) -> None:
        situation = feedback.situation
        if not isinstance(reading := experience.awaiting.get(situation.key), _Remembered):
            return

        def right(answer: Answer | None) -> bool:
            return answer is not None and feedback.correct(answer)

        own = right(reading.own) if reading.own_counts else None
        outcomes = [*(right(each.answer) for each in situation.advice), own]
        del experience.awaiting[situation.key]
        memory = cast(AdaptiveMemory, experience.memory)
        memory.trust.verify(reading.event.round_answers, reading.places, outcomes)
        memory.write(reading.event, outcomes)
        if reading.advised_counts and own is not None:
            rule = cast(AdaptiveRule, experience.rules[situation.task.kind])
            rule.learn_gain(max(reading.reliabilities), reading.kappa, right(reading.advised) - own)

    def _alone(self, situations: Sequence[Situation]) -> list[Step]:
        steps = [self._prepared.get((seen.key, seen.task)) for seen in situations]
        missing = [seen for seen, step in zip(situations, steps, strict=True) if step is None]
        asks = [Ask(seen.key, seen.task, self.reader.layout.prompt(seen.task)) for seen in missing]
        fresh = iter(self.reader.ask(asks, letter_logprobs="score" not in self.reader.model.capabilities))
        alone = [step or next(fresh) for step in steps]
        self._confidences = {(s.key, s.task): _confidence(own) for s, own in zip(situations, alone, strict=True)}
        return alone

    def _decide(
        self,
        situations: Sequence[Situation],
        experiences: Sequence[Experience],
        live: Sequence[bool],
        *,
        always_shadow: bool = False,
    ) -> list[Decision]:
        # Outside a stream or a history, questions are unrelated, and an answer must not depend on their order.
        live = [each and (self._in_stream or always_shadow) for each in live]
        decisions = super()._decide(situations, experiences, live)
        for seen, experience, event, is_live in zip(situations, experiences, self._heard, live, strict=True):
            if is_live:
                places = cast(AdaptiveMemory, experience.memory).trust.listen(event.round_answers)
                reading = vars(experience.awaiting[seen.key])
                experience.awaiting[seen.key] = _Remembered(**reading, event=event, places=places)
                cast(AdaptiveRule, experience.rules[seen.task.kind]).age()
        return decisions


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
    event: Heard
    places: list[int]


def _hear(event: Event, situation: Situation, own: Answer | None, confidence: float | None) -> Heard:
    task = situation.task

    def meaning(answer: Answer | None) -> Answer | None:
        return canonical(answer, task.kind) if isinstance(answer, str) else answer

    peers, answers = [each.peer for each in situation.advice], [meaning(each.answer) for each in situation.advice]
    round_answers = RoundAnswers(
        tuple(peers), tuple(answers), meaning(own), confidence, len(task.options) or _FREE_CHOICES
    )
    # What the model makes of an answer must count once: through its confidence, or else through its own answer's state.
    states = event.states and States(
        event.states.question, (*(None for _ in peers), event.states.answers[-1] if confidence is None else None)
    )
    return Heard(event.sources, states, round_answers=round_answers)


def _confidence(step: Step) -> float | None:
    """The probability of the step's answer: from option scores, several samples or a server's log-probabilities."""
    if step.answer is None:
        return None
    if step.logprobs:
        return softmax(step.logprobs)[int(step.answer)]
    if len(step.votes) > 1:
        return step.votes.count(step.answer) / len(step.votes)
    letters = step.replies[0].letter_logprobs if step.replies and isinstance(step.answer, int) else None
    logprob = letters and letters.get(LETTERS[int(step.answer)])
    return exp(logprob) if isinstance(logprob, float) else None
