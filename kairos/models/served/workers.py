"""Threads that work through jobs, and stop together."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, TypeVar

from kairos.errors import IncompleteError

Job = TypeVar("Job")

DRAIN_SECONDS = 5.0
"""After a fatal error, how long replies already on their way are waited for."""


class _Stopped(Exception):
    """Unwinds a worker after another has failed."""


class Worker:
    def __init__(self, number: int, stop: threading.Event) -> None:
        self.number, self._stop = number, stop

    def sleep(self, seconds: float) -> None:
        """Wait, but give up the job as soon as the crew stops."""
        if self._stop.wait(seconds) if seconds else self._stop.is_set():
            raise _Stopped


class Crew(Generic[Job]):
    """Each worker takes one stretch of neighbouring jobs, in order, and then helps with the longest that is left.

    Neighbours share a prompt's beginning. Sent one after the other they hit the server's prefix cache; sent at once,
    by different workers, they would all miss it.
    """

    def __init__(self, size: int, *rounds: Sequence[Job]) -> None:
        size = min(size, sum(map(len, rounds)))
        self._lanes: list[deque[Job]] = [deque() for _ in range(size)]
        for jobs in rounds:
            for position, job in enumerate(jobs):
                self._lanes[position * size // len(jobs)].append(job)
        self._taking, self._saving = threading.Lock(), threading.Lock()
        self._stop = threading.Event()
        self._errors: list[BaseException] = []
        self._deadline = math.inf
        self._abandoned = False
        self._last_result = time.monotonic()

    def run(self, work: Callable[[Worker, Job], None], idle: Callable[[float], None] = lambda seconds: None) -> None:
        """Raise the first error of any worker. `idle` is told, again and again, how long no result has come.

        Threads are daemons, so that Ctrl-C need not wait for a slow reply.
        """
        threads = [
            threading.Thread(target=self._serve, args=(Worker(number, self._stop), work), daemon=True)
            for number in range(len(self._lanes))
        ]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                while thread.is_alive() and time.monotonic() < self._deadline:
                    thread.join(0.25)  # An endless wait ignores Ctrl-C on Windows.
                    idle(time.monotonic() - self._last_result)
        finally:
            self._stop.set()
            with self._saving:
                self._abandoned = True
        if self._errors:
            raise self._errors[0]

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Let one worker at a time hand over results, and none once `run` has ended."""
        with self._saving:
            if self._abandoned:
                raise _Stopped
            self._last_result = time.monotonic()
            yield

    def _serve(self, worker: Worker, work: Callable[[Worker, Job], None]) -> None:
        try:
            while (job := self._take(worker.number)) is not None:
                work(worker, job)
        except _Stopped:
            pass
        except BaseException as error:
            self._errors.append(error)
            self._stop.set()
            # A planned stop waits for everything that has been paid for.
            if error is self._errors[0] and not isinstance(error, IncompleteError):
                self._deadline = time.monotonic() + DRAIN_SECONDS

    def _take(self, number: int) -> Job | None:
        with self._taking:
            if self._stop.is_set():
                return None
            if own := self._lanes[number]:
                return own.popleft()
            longest = max(self._lanes, key=len)
            return longest.pop() if longest else None
