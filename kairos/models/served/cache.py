"""Replies shared between runs, in SQLite. Trouble with the file costs the cache, never the run."""

import json
import os
import sqlite3
import threading
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from kairos.paths import expanded
from kairos.records.requests import Reply

FILE_NAME = "replies-v1.sqlite"
UNUSABLE = (
    f"The shared reply cache could not be used, so some replies were not shared with other runs. "
    f"Delete {FILE_NAME} from the cache folder, or set KAIROS_CACHE_DIR to a writable folder on a local disk."
)
REUSED = (
    "Some replies came from the shared cache and count no tokens. "
    "If other weights now answer under this name, use a new folder and leave out --cache."
)
_TROUBLE = (sqlite3.Error, OSError, RuntimeError)
_WAIT_SECONDS = 10


def cache_folder() -> Path:
    if folder := os.environ.get("KAIROS_CACHE_DIR"):
        return expanded(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kairos"


class ReplyCache:
    def __init__(self, enabled: bool) -> None:
        self._enabled, self.broken = enabled, False
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def get(self, keys: Sequence[str], sources: Collection[str]) -> dict[str, tuple[Reply, list[str]]]:
        """Find replies that one of `sources` gave, each with the notes that were true of it."""
        found = {}
        query = "SELECT * FROM replies WHERE request IN (SELECT value FROM json_each(?)) ORDER BY source"
        for key, source, stored in self._execute(query, json.dumps(keys)):
            if source in sources:
                with suppress(TypeError, ValueError):  # A damaged entry is asked again, and overwritten.
                    text, status, reasoning, letters, notes, *model = json.loads(stored)
                    found[key] = Reply(text, status, reasoning, letter_logprobs=letters, model="".join(model)), notes
        return found

    def put(self, source: str, replies: Iterable[tuple[str, Reply]], notes: Sequence[str]) -> None:
        for key, reply in replies:
            if reply.status in ("ok", "truncated"):
                stored = [reply.text, reply.status, reply.reasoning, reply.letter_logprobs, notes, reply.model]
                self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", key, source, json.dumps(stored))

    def close(self) -> None:
        with self._lock:
            if self._database is not None:
                self._database.close()
                self._database = None

    def _execute(self, statement: str, *values: str) -> list[tuple[str, str, str]]:
        with self._lock:
            if self._enabled and not self.broken:
                try:
                    self._database = self._database or _open(cache_folder())
                    return self._database.execute(statement, values).fetchall()
                except _TROUBLE:
                    self.broken = True
        return []


def _open(folder: Path) -> sqlite3.Connection:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = sqlite3.connect(folder / FILE_NAME, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    # Of two processes that both create the file, SQLite refuses one at once rather than make it wait.
    with FileLock(folder / f"{FILE_NAME}.lock", timeout=_WAIT_SECONDS):
        database.execute("PRAGMA journal_mode=WAL")
    database.execute("PRAGMA synchronous=NORMAL")
    database.execute("CREATE TABLE IF NOT EXISTS replies (request, source, reply, PRIMARY KEY (request, source))")
    return database
