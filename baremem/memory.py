"""The reliability memory: how likely each source's answer to this question is to be right."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from baremem.posterior import SourcedPosterior
from baremem.settings import MemorySettings
from baremem.states import Projection, States

Source = str | None
OWN: Source = None
"""The central model's own answer. No advisor's name can be mistaken for it."""

INTERCEPT_PRECISION = 16 / 9
"""The paper's worked example, in which two right answers lift a source to 0.68."""


@dataclass(frozen=True)
class Event:
    """One question's candidates."""

    sources: tuple[Source, ...]
    states: States | None = None


class Memory:
    """Each candidate's row is [source ⊗ (intercept, question); answer; 1]."""

    def __init__(self, settings: MemorySettings, seed: int = 0) -> None:
        self.settings = settings
        self.seed = seed
        self.dims = 0 if settings.projection == "none" else settings.dims
        self.posterior = self.new_posterior()
        self.projections: tuple[Projection, Projection] | None = None
        """For questions and for answers. Until they exist, only the intercepts and the constant act."""
        self.noticed: list[States] = []
        self.early: list[tuple[Event, tuple[bool | None, ...]]] = []
        """What was written during the warm-up. It is written again, with its features, once they exist."""

    def new_posterior(self) -> SourcedPosterior:
        return SourcedPosterior(1 + self.dims, self.dims + 1, self.settings.prior_precision)

    def notice(self, event: Event) -> None:
        """Show the projection a question as it arrives. This needs no outcome."""
        if not self.dims or self.projections or event.states is None:
            return
        if self.settings.projection == "random":
            width = len(event.states.question)
            question, answer = (Projection.random(width, self.dims, (self.seed, part)) for part in range(2))
            self.projections = question, answer
            return
        self.noticed.append(event.states)
        if len(self.noticed) >= self.settings.warmup:
            self._fit()

    def read(self, event: Event) -> list[float]:
        return [self.posterior.reliability(*row) for row in self.rows(event)]

    def write(self, event: Event, outcomes: Sequence[bool | None]) -> None:
        """Learn whether each candidate was right; None leaves one unchecked."""
        if self.dims and not self.projections:
            self.early.append((event, tuple(outcomes)))
        for row, correct in zip(self.rows(event), outcomes, strict=True):
            if correct is not None:
                self.posterior.update(*row, correct)

    def rows(self, event: Event) -> Iterator[tuple[Source, np.ndarray, np.ndarray]]:
        """Yield each candidate's source, its private features and its shared ones."""
        question = blank = np.zeros(self.dims)
        answers = [blank] * len(event.sources)
        if self.projections and event.states:
            question = self.projections[0](event.states.question)
            answers = [blank if state is None else self.projections[1](state) for state in event.states.answers]
        # Scaling a feature is the same as giving its weight another prior.
        private = np.concatenate([[sqrt(self.settings.prior_precision / INTERCEPT_PRECISION)], question])
        for source, answer in zip(event.sources, answers, strict=True):
            yield source, private, np.append(answer, 1.0)

    def _fit(self) -> None:
        questions = np.stack([states.question for states in self.noticed])
        answers = {each.tobytes(): each for states in self.noticed for each in states.answers if each is not None}
        contents = np.stack(list(answers.values())) if answers else np.zeros_like(questions)
        self.projections = Projection.fit(questions, self.dims), Projection.fit(contents, self.dims)
        early, self.early, self.noticed, self.posterior = self.early, [], [], self.new_posterior()
        for event, outcomes in early:
            self.write(event, outcomes)
