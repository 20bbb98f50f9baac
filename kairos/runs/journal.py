"""A model wrapper that saves each result as it arrives and replays it afterwards. This is how every run resumes."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from kairos.models.base import (
    Embedding,
    EmbedRequest,
    GenerateRequest,
    Model,
    OnDone,
    Prompt,
    Reply,
    Result,
    ScoreRequest,
    Scores,
    ignore,
)
from kairos.models.wrapper import ModelWrapper
from kairos.runs.files import Lines
from kairos.runs.progress import time_left
from kairos.seeding import digest

Request = GenerateRequest | ScoreRequest | EmbedRequest


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    reply: Reply | None = None
    scores: Scores | None = None
    embedding: Embedding | None = None


def _keys(requests: Sequence[Request], kind: str) -> list[str]:
    """Hash each request whole, sample index included. The manifest ties the folder to one model."""
    keys, last, hashed = [], None, ""
    for request in requests:
        if request.prompt is not last:
            last, hashed = request.prompt, _hash_prompt(request.prompt)
        if isinstance(request, GenerateRequest):
            settings = f"{request.max_tokens} {float(request.temperature)} {request.seed} {request.letter_logprobs}"
            settings += " now" * request.answer_now
            keys.append(f"{blake2b(f'{hashed} {settings}'.encode(), digest_size=16).hexdigest()}-{request.sample}")
        else:
            keys.append(digest(kind, hashed, request.continuations))
    return keys


def _hash_prompt(prompt: Prompt) -> str:
    bias = [(span.message, span.start, span.end, span.value) for span in prompt.bias]
    messages = [(message.role, message.content) for message in prompt.messages]
    return digest(messages, prompt.prefill, bias, *filter(None, [prompt.begun]))


def _encodable(result: Result) -> Result:
    """Replace the half characters that a server can send when it cuts a reply."""
    if isinstance(result, Reply) and not (result.text + result.reasoning).isascii():
        text, reasoning = (part.encode(errors="replace").decode() for part in (result.text, result.reasoning))
        return replace(result, text=text, reasoning=reasoning)
    return result


class Journal(ModelWrapper):
    """The caller must hold the folder's lock."""

    def __init__(self, model: Model, path: Path) -> None:
        super().__init__(model)
        self.usage: Counter[str] = Counter()
        self.activity = ""
        """How far the batch in hand has got, for the progress bar."""
        self._lines = Lines(path, Entry)
        self._offsets: dict[str, int] = {}
        for offset, entry in self._lines.located():
            self._index(entry, offset)
        self._writer = self._lines.open_to_append()
        self._reader = path.open("rb")
        self._writing = threading.Lock()

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        return self._through("reply", self.inner.generate, requests, done)

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        return self._through("scores", self.inner.score, requests, done)

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        return self._through("embedding", self.inner.embed, requests, done)

    def close(self) -> None:
        """Close the file. The model is left to its owner."""
        self._writer.close()
        self._reader.close()

    def _through(
        self, kind: str, call: Callable[..., list[Result]], requests: Sequence[Request], done: OnDone[Result]
    ) -> list[Result]:
        keys = _keys(requests, kind)
        missing = {key: request for key, request in zip(keys, requests, strict=True) if key not in self._offsets}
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
                        if getattr(result, "status", "ok") != "pending":
                            self._append(key, {kind: found[key]})
                self._writer.flush()
                going = 0 < len(found) < len(asked)
                left = time_left(start, len(found), len(asked)) if going else ""
                self.activity = left and f"batch {len(found)}/{len(asked)}, {left}"
                done([(position, found[key]) for key in fresh for position in positions[key]])

        if missing:
            # Saving the returned list too covers a model that never calls back.
            save(list(enumerate(call(list(missing.values()), save))))
        results = [found[key] if key in found else getattr(self._read(key), kind) for key in keys]
        done([(position, result) for position, result in enumerate(results) if keys[position] not in found])
        return results

    def _append(self, key: str, result: dict[str, Any]) -> None:
        entry = Entry(key, **result)
        self._index(entry, self._writer.tell())
        self._writer.write(self._lines.encode(entry))

    def _read(self, key: str) -> Entry:
        self._reader.seek(self._offsets[key])
        return self._lines.decode(self._reader.readline())

    def _index(self, entry: Entry, offset: int) -> None:
        self._offsets[entry.key] = offset
        if result := entry.reply or entry.scores or entry.embedding:
            self.usage["prompt_tokens"] += result.prompt_tokens
            self.usage["completion_tokens"] += getattr(result, "completion_tokens", 0)
