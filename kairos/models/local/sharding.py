"""Share each batch among processes. The first runs the program and owns the run folder; the others only compute."""

import atexit
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object
from torch import distributed

from kairos.errors import KairosError
from kairos.models.base import OnDone, Result, ignore
from kairos.models.local.model import LocalModel
from kairos.models.local.source import ModelSource
from kairos.models.settings import ModelSettings, Runtime
from kairos.processes import is_first_process, process_count
from kairos.records.requests import Embedding, EmbedRequest, GenerateRequest, Reply, ScoreRequest, Scores

Request = GenerateRequest | ScoreRequest | EmbedRequest

_JOIN_TIMEOUT = timedelta(minutes=10)
_WAIT_TIMEOUT = timedelta(days=365)
_joined = False


@dataclass(frozen=True)
class _Batch:
    settings: ModelSettings
    runtime: Runtime
    identity: dict[str, object]
    method: str
    requests: Sequence[Request]

    def compute_share(self, method: Callable[..., object], done: OnDone[Any]) -> None:
        with PartialState().split_between_processes(group_by_prompt(self.requests)) as groups:
            share = [index for group in groups for index in group]
        method([self.requests[index] for index in share], lambda pairs: done([(share[at], x) for at, x in pairs]))


class ShardedModel(LocalModel):
    def __init__(self, settings: ModelSettings, runtime: Runtime, source: ModelSource) -> None:
        super().__init__(settings, runtime, source)
        self.batch_size *= process_count()
        self._opening = settings, runtime

    def environment(self) -> dict[str, object]:
        return {**super().environment(), "processes": process_count()}

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        return self._scatter("generate", requests, done)

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        return self._scatter("score", requests, done)

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        return self._scatter("embed", requests, done)

    def _scatter(self, method: str, requests: Sequence[Request], done: OnDone[Result]) -> list[Result]:
        results: dict[int, Result] = {}

        def accept(finished: Sequence[tuple[int, Result]]) -> None:
            results.update(finished)
            done(finished)

        batch = _Batch(*self._opening, self.identity(), method, requests)
        broadcast_object_list([batch])
        errors: list[Exception] = []
        try:
            batch.compute_share(getattr(super(), method), accept)
        except Exception as error:  # Raised after the gathering, at which the others wait.
            errors.append(error)
        except KeyboardInterrupt:
            atexit.unregister(_dismiss)  # In the middle of a batch nobody would hear it.
            raise
        for finished, failures in gather_object([]):
            if finished:
                accept(finished)
            errors += failures
        if errors:
            raise errors[0]
        return [results[index] for index in range(len(requests))]


def group_by_prompt(requests: Sequence[Request]) -> list[list[int]]:
    """One prompt's samples stay together, to share its prefill. Sorting puts prompts that begin alike side by side."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for index, request in enumerate(requests):
        groups.setdefault(tuple(message.content for message in request.prompt.messages), []).append(index)
    return [groups[texts] for texts in sorted(groups)]


def join_launch() -> bool:
    """False when this process runs alone, or when a trainer already commands the processes."""
    global _joined
    if process_count() > 1 and {"RANK", "MASTER_ADDR"} <= os.environ.keys() and not distributed.is_initialized():
        try:
            # Only requests and results travel, so gloo serves wherever the weights are.
            PartialState(cpu=True, backend="gloo", timeout=_JOIN_TIMEOUT)
        except (distributed.DistError, ValueError) as error:
            raise KairosError(
                f"WORLD_SIZE is {process_count()}, but not every process opened the model ({error}). "
                "Start them all with `accelerate launch`, or unset WORLD_SIZE."
            ) from None
        distributed.group.WORLD.set_timeout(_WAIT_TIMEOUT)
        atexit.register(PartialState().destroy_process_group)
        if is_first_process():
            atexit.register(_dismiss)
        _joined = True
    return _joined


def _dismiss() -> None:
    broadcast_object_list([None])


def serve() -> None:
    """Answer the first process until it exits, holding one model at a time."""
    model: LocalModel | None = None
    held = None
    while batch := broadcast_object_list([None])[0]:
        if model and held != (batch.settings, batch.runtime, batch.identity):
            model.close()
            model = None
        held = batch.settings, batch.runtime, batch.identity
        finished: list[tuple[int, object]] = []
        failures = []
        try:
            model = model or LocalModel(batch.settings, batch.runtime)
            model.resume(batch.identity)
            if model.identity() != batch.identity:
                raise KairosError(f"Its {model.name} differs from the first process's. Set --revision and --dtype.")
            batch.compute_share(getattr(model, batch.method), finished.extend)
        except KairosError as error:
            failures.append(KairosError(f"Process {PartialState().process_index}: {error}"))
        gather_object([(finished, failures)])
