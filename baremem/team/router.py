"""Routing as a library: rank workers for a question, call them in turn, and learn the outcomes whenever known."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from baremem.agents import Experience
from baremem.memory import Memory
from baremem.posterior import checked_outcome
from baremem.settings import MemorySettings
from baremem.storage import SavedMemory, portable_identity, write_memory
from baremem.team.features import describe
from baremem.team.ranking import MemoryRanker
from baremem.team.settings import RoutingSettings
from baremem.team.workers import Reporter, assignment
from baremem.texts import checked_question, is_right
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Reader
from kairos.answers.maths import as_number
from kairos.errors import IncompleteError, KairosError, unknown_name
from kairos.models.base import Model
from kairos.models.loading import open_model
from kairos.models.settings import Runtime
from kairos.peers.sources import ModelSource
from kairos.records.episode import Situation
from kairos.records.questions import Kind, Task
from kairos.seeding import rng_for

Work = Callable[[str], str | None]
_RECENT_QUESTIONS = 256


@dataclass(frozen=True)
class Delegation:
    question: str
    reports: dict[str, str | None]
    """Each called worker's answer, in the order of the calls; None where it gave none."""
    failed: tuple[str, ...]
    """The called workers whose request failed. Feedback leaves their record alone."""
    accepted: bool
    """False when the budget ran out, and the last report stands although it was rejected."""

    @property
    def answer(self) -> str | None:
        return list(self.reports.values())[-1]


@dataclass
class _ModelWorker:
    model: Model
    decoding: Decoding
    seed: int

    @cached_property
    def reader(self) -> Reader:
        """Making one may ask the model whether it thinks, which a worker that is never called should not cost."""
        return Reader(self.model, self.decoding, self.seed)


class Router:
    """Learns which worker suits which question.

    `workers` are names, or map each name to a function or to a model such as `"openai:NAME,base_url=URL"`.
    The memory reads `model`'s hidden states, or without one the question's words. `settings` are the memory's,
    and `explore`.
    """

    def __init__(
        self,
        workers: Sequence[str] | Mapping[str, str | Work],
        model: str | Model | None = None,
        *,
        seed: int = 0,
        **settings: Any,
    ) -> None:
        names = [] if isinstance(workers, str) else list(workers)
        if not names or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
            raise KairosError("Give the workers as a list of different names, or as a dict from names to workers.")
        given = workers.items() if isinstance(workers, Mapping) else ()
        for name, each in given:
            if not (isinstance(each, str) or callable(each)):
                raise KairosError(f"The worker '{name}' must be a model's name or a function from question to answer.")
        routing = RoutingSettings.parse({"explore": settings.pop("explore")} if "explore" in settings else {})
        self._seed, self._stack = seed, ExitStack()
        self._ranker = MemoryRanker(names, MemorySettings.parse(settings), seed, routing.explore)
        self._workers = {name: self._open(each) if isinstance(each, str) else each for name, each in given}
        encoder = self._open(model).model if isinstance(model, str) else model
        self._reader = Reader(encoder, Decoding(reasoning_model=False), seed) if encoder else None
        if self._reader:
            self._reader.model.require(["embed"], "A router with a model")
        self._state = lru_cache(_RECENT_QUESTIONS)(self._meet)

    def reliabilities(self, question: str) -> dict[str, float]:
        """Each worker's estimated chance of being right."""
        state = self._state(checked_question(question))
        return dict(zip(self._ranker.workers, self._ranker.reliabilities(state), strict=True))

    def rank(self, question: str) -> list[str]:
        """The order to call them in: by reliability, with the benefit of the doubt for little-known workers."""
        return self._ranker.rank(self._state(checked_question(question)), rng_for("routing", self._seed, question))

    def record(self, question: str, worker: str, correct: bool) -> None:
        """Learn one verified outcome."""
        if worker not in self._ranker.workers:
            raise unknown_name("worker", str(worker), self._ranker.workers)
        outcome = checked_outcome(correct)
        self._ranker.learn(self._state(checked_question(question)), {worker: outcome})

    def delegate(self, question: str, accept: Callable[[str], bool] | None = None, budget: int = 2) -> Delegation:
        """Call workers in order until `accept` takes an answer; without it, until one gives any."""
        if not self._workers:
            raise KairosError("This router knows its workers only by name. Use `rank`, or give it a dict of workers.")
        if budget < 1:
            raise KairosError(f"The budget is at least one call, not {budget}.")
        reports: dict[str, str | None] = {}
        failed = []
        for name in self.rank(question)[:budget]:
            answer, reached = _call(self._workers[name], question)
            reports[name] = answer
            if not reached:
                failed.append(name)
            if answer is not None and (accept is None or accept(answer)):
                return Delegation(question, reports, tuple(failed), accepted=True)
        return Delegation(question, reports, tuple(failed), accepted=False)

    def feedback(self, delegation: Delegation, right: str | Callable[[str], bool]) -> None:
        """Learn how every called worker did, from the right answer or from a function that judges an answer."""
        if not (callable(right) or (isinstance(right, str) and right.strip())):
            raise KairosError(f"Feedback takes the right answer's text, or a function that judges one, not {right!r}.")
        judge = right if callable(right) else partial(_matches, delegation.question, right)
        reached = {name: answer for name, answer in delegation.reports.items() if name not in delegation.failed}
        outcomes = {name: answer is not None and bool(judge(answer)) for name, answer in reached.items()}
        for name, correct in outcomes.items():
            self.record(delegation.question, name, correct)

    def save(self, path: str | Path) -> None:
        """Write what has been learned. The workers themselves, with their addresses, are left out."""
        write_memory(Path(path), Experience(self._ranker.memory), self._facts())

    def restore(self, path: str | Path) -> None:
        """Replace the memory by a saved one. Workers may have come or gone; the model and settings may not."""
        saved, memory = SavedMemory(Path(path)), self._ranker.memory
        if saved.facts != self._facts():
            raise KairosError(
                f"{path} was not saved by a router with this model and these settings. Match them, or start anew."
            )
        experience = Experience(Memory(memory.settings, memory.seed))
        saved.restore(experience)
        self._ranker.memory = experience.memory
        self._state.cache_clear()  # The restored memory has not noticed those questions.

    def close(self) -> None:
        """Close the models that the router opened."""
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, text: str) -> _ModelWorker:
        source = ModelSource.parse(text)
        model = self._stack.enter_context(closing(open_model(source.settings, source.runtime(Runtime(cache=False)))))
        return _ModelWorker(model, source.decoding, self._seed)

    def _meet(self, question: str) -> np.ndarray:
        (state,) = describe([question], self._reader)
        self._ranker.notice(state)
        return state

    def _facts(self) -> dict[str, object]:
        identity = self._reader and portable_identity(self._reader.model)
        return {"router": self._ranker.memory.settings.model_dump(mode="json"), "identity": identity}


def _matches(question: str, right: str, answer: str) -> bool:
    """Word overlap ignores signs and decimal points, so two numbers are compared as numbers."""
    kind: Kind = "reading" if None in (as_number(right), as_number(answer)) else "math"
    return is_right(Task(question, kind=kind), right, answer)


def _call(worker: _ModelWorker | Work, question: str) -> tuple[str | None, bool]:
    """Return the worker's answer, and whether the request went through."""
    if not isinstance(worker, _ModelWorker):
        answer = worker(question)
        if not isinstance(answer, str | None):
            raise KairosError(f"A worker's function must return text or None, not {type(answer).__name__}.")
        return (answer if answer and answer.strip() else None), True
    try:
        (decision,) = Reporter(worker.reader).answer([Situation(question, Task(assignment(question), kind="reading"))])
    except IncompleteError:  # Its server has gone away, which is what the other workers are for.
        return None, False
    return None if decision.answer is None else str(decision.answer), decision.status not in ("failed", "pending")
