"""A file of a model's results, each under a hash of its request. This is how every run resumes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from kairos.records.requests import Embedding, EmbedRequest, GenerateRequest, Prompt, Reply, ScoreRequest, Scores
from kairos.seeding import digest
from kairos.storage.files import Lines

Request = GenerateRequest | ScoreRequest | EmbedRequest
_REMEDY = "delete that line and run again. Its request is repeated if need be"


@dataclass(frozen=True, slots=True)
class JournalEntry:
    key: str
    reply: Reply | None = None
    scores: Scores | None = None
    embedding: Embedding | None = None
    stage: str = ""
    """The step of the run that first asked for it."""

    @property
    def usage(self) -> Counter[str]:
        """A request's prompt is counted on one of its replies."""
        result = self.reply or self.scores or self.embedding
        read, written = (getattr(result, key, 0) for key in ("prompt_tokens", "completion_tokens"))
        return Counter(requests=int(read > 0), replies=1, prompt_tokens=read, completion_tokens=written)


def stage_usage(path: Path) -> dict[str, Counter[str]]:
    stages: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in Lines(path, JournalEntry, _REMEDY):
        stages[entry.stage].update(entry.usage)
    return dict(stages)


def request_keys(requests: Sequence[Request], kind: str) -> list[str]:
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


class Journal:
    """The caller must hold the folder's lock."""

    def __init__(self, path: Path) -> None:
        self.usage: Counter[str] = Counter()
        self._lines = Lines(path, JournalEntry, _REMEDY)
        self._offsets: dict[str, int] = {}
        for offset, entry in self._lines.located():
            self._index(entry, offset)
        self._writer = self._lines.open_to_append()
        self._reader = path.open("rb")

    def __contains__(self, key: str) -> bool:
        return key in self._offsets

    def __getitem__(self, key: str) -> JournalEntry:
        self._reader.seek(self._offsets[key])
        return self._lines.decode(self._reader.readline())

    def extend(self, entries: Sequence[JournalEntry]) -> None:
        for entry in entries:
            self._index(entry, self._writer.tell())
            self._writer.write(self._lines.encode(entry))
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
        self._reader.close()

    def _index(self, entry: JournalEntry, offset: int) -> None:
        self._offsets[entry.key] = offset
        self.usage.update(entry.usage)
