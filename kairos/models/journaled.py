"""A model wrapper that saves each result in a journal as it arrives, and replays it afterwards."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kairos.models.base import Model, OnDone, Result, ignore
from kairos.models.wrapper import ModelWrapper
from kairos.progress import time_left
from kairos.records.requests import Embedding, EmbedRequest, GenerateRequest, Reply, ScoreRequest, Scores
from kairos.storage.files import read_json, write_json
from kairos.storage.journal import Journal, JournalEntry, Request, request_keys


class JournaledModel(ModelWrapper):
    """The caller must hold the folder's lock."""

    def __init__(self, model: Model, path: Path, seen: Mapping[str, object] | None = None) -> None:
        """`seen` is what a manifest says of the server, for a journal that has no such record of its own."""
        super().__init__(model)
        self.activity = ""
        """How far the batch in hand has got, for the progress bar."""
        self.stage, self.seconds = "", 0.0
        self._seen_path = path.with_suffix(".model.json")
        self._seen: Mapping[str, object] = {}
        if path.exists() and path.stat().st_size:
            self._seen = read_json(self._seen_path) if self._seen_path.exists() else seen or {}
        model.expect(self._seen)
        self.journal = Journal(path)
        self._writing = threading.Lock()

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        return self._through("reply", self.inner.generate, requests, done)

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        return self._through("scores", self.inner.score, requests, done)

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        return self._through("embedding", self.inner.embed, requests, done)

    def close(self) -> None:
        """Close the file. The model is left to its owner."""
        self.journal.close()

    def _through(
        self, kind: str, call: Callable[..., list[Result]], requests: Sequence[Request], done: OnDone[Result]
    ) -> list[Result]:
        keys = request_keys(requests, kind)
        missing = {key: request for key, request in zip(keys, requests, strict=True) if key not in self.journal}
        asked, start = list(missing), time.monotonic()
        found: dict[str, Result] = {}
        positions: defaultdict[str, list[int]] = defaultdict(list)
        for position, key in enumerate(keys):
            positions[key].append(position)

        def save(results: Sequence[tuple[int, Result]]) -> None:
            with self._writing:
                fresh = []
                for position, result in results:
                    if (key := asked[position]) not in found:
                        found[key] = _encodable(result)
                        fresh.append(key)
                final: dict[str, Any] = {
                    key: found[key] for key in fresh if getattr(found[key], "status", "") != "pending"
                }
                if final and (seen := self.inner.seen()) and seen != self._seen:
                    write_json(self._seen_path, seen)
                    self._seen = seen
                self.journal.extend(
                    [JournalEntry(key, stage=self.stage, **{kind: result}) for key, result in final.items()]
                )
                going = 0 < len(found) < len(asked)
                left = time_left(start, len(found), len(asked)) if going else ""
                self.activity = left and f"batch {len(found)}/{len(asked)}, {left}"
                done([(position, found[key]) for key in fresh for position in positions[key]])

        if missing:
            # Saving the returned list too covers a model that never calls back.
            try:
                save(list(enumerate(call(list(missing.values()), save))))
            finally:
                self.seconds += time.monotonic() - start
        results = [found[key] if key in found else getattr(self.journal[key], kind) for key in keys]
        done([(position, result) for position, result in enumerate(results) if keys[position] not in found])
        return results


def _encodable(result: Result) -> Result:
    """Replace the half characters that a server can send when it cuts a reply."""
    if isinstance(result, Reply) and not (result.text + result.reasoning).isascii():
        text, reasoning = (part.encode(errors="replace").decode() for part in (result.text, result.reasoning))
        return replace(result, text=text, reasoning=reasoning)
    return result
