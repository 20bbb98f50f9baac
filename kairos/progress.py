"""Progress on standard error: a bar with the time left in a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

Item = TypeVar("Item")
_SECONDS_BETWEEN_LINES = 30
_BURST_SECONDS = 0.05


def track(
    items: Iterable[Item], label: str, total: int, done: int = 0, activity: Callable[[], str] = str
) -> Iterator[Item]:
    """`activity` describes work between two items, which arrive a whole batch at a time."""
    if sys.stderr.isatty():
        return _with_bar(items, label, total, done, activity)
    return _with_lines(items, label, total, done)


def time_left(start: float, count: int, total: int) -> str:
    """Extrapolate from `count` of `total` steps taken since `start`, a reading of `time.monotonic`."""
    return f"about {timedelta(seconds=round((time.monotonic() - start) / count * (total - count)))} left"


def _with_bar(items: Iterable[Item], label: str, total: int, done: int, activity: Callable[[], str]) -> Iterator[Item]:
    from rich import progress
    from rich.console import Console
    from rich.text import Text

    class Activity(progress.ProgressColumn):
        def render(self, task: progress.Task) -> Text:
            return Text(activity(), style="dim")

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[left]}"),
        Activity(),
    )
    start = time.monotonic()
    with progress.Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
        task = bar.add_task(label, total=total, completed=done, left="")
        for count, item in enumerate(items, 1):
            yield item
            bar.update(task, advance=1, left=time_left(start, count, total - done))
        bar.update(task, left="")


def _with_lines(items: Iterable[Item], label: str, total: int, done: int) -> Iterator[Item]:
    start = printed = arrived = time.monotonic()
    count, line = 0, ""
    for count, item in enumerate(items, 1):
        # Items arrive in bursts, and only the estimate at the end of a burst is right.
        now = time.monotonic()
        if line and now - arrived > _BURST_SECONDS and now - printed > _SECONDS_BETWEEN_LINES:
            print(line, file=sys.stderr)
            printed = now
        arrived, line = now, f"{label}: {done + count}/{total}, {time_left(start, count, total - done)}"
        yield item
    print(f"{label}: {done + count}/{total}", file=sys.stderr)
