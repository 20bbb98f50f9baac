"""Pack a run's trials for the report's browser (templates/browser.js).

Filtering needs only a small index. Transcripts lie in chunks, each with its distinct lines stored once and then
compressed, and the page unpacks just the chunks that it shows. Base64 also keeps every text out of the markup.
"""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

from kairos.core.blocks import Block, Browser, Heading, Text
from kairos.core.protocol import Protocol
from kairos.records.trial import Trial
from kairos.reports.transcripts import turns
from kairos.storage.folder import RunFolder

MOST_TRIALS = 500_000
TRANSCRIPT_BYTES = 60_000_000
"""Shared among the agents and parts. Once a share is spent, its trials are listed without their transcripts."""
_CHUNK_TRIALS = 500
_CHUNK_CHARACTERS = 4_000_000
_PREVIEW_CHARACTERS = 160


def browser_blocks(folder: RunFolder, protocol: Protocol[Any], agents: Sequence[str]) -> list[Block]:
    if not protocol.browses_trials():
        return []
    parts = [(agent, part) for agent in agents for part in protocol.parts(folder)]
    played = [(agent, part) for agent, part in parts if folder.trials(agent, part.name).path.exists()]
    total = sum(part.count for _, part in played)
    if total > MOST_TRIALS:
        return [Heading("Trials"), Text(f"{total:,} trials are too many for one page. Use kairos.load_trials.")]
    logs = [(agent, part.name) for agent, part in played]
    return [Heading("Trials"), Browser(partial(_pieces, folder, logs))] if logs else []


def _numbering() -> dict[str, int]:
    return defaultdict(count().__next__)


class _Index:
    """For each facet, every trial's level as a number; -1 where a trial lacks that facet."""

    def __init__(self) -> None:
        self.size = 0
        self._levels: dict[str, dict[str, int]] = defaultdict(_numbering)
        self._codes: dict[str, list[int]] = defaultdict(list)

    def add(self, facets: Mapping[str, object]) -> None:
        for name, level in facets.items():
            if level is not None:
                codes = self._codes[name]
                codes.extend([-1] * (self.size - len(codes)))
                codes.append(self._levels[name][str(level)])
        self.size += 1

    def facets(self) -> list[dict[str, object]]:
        return [{"name": name, "levels": list(self._levels[name]), "codes": c} for name, c in self._codes.items()]


class _Chunk:
    def __init__(self) -> None:
        self._lines = _numbering()
        self._characters = 0
        self.trials: list[Any] = []

    @property
    def full(self) -> bool:
        return len(self.trials) >= _CHUNK_TRIALS or self._characters >= _CHUNK_CHARACTERS

    def add(self, trial: Trial, *, transcript: bool) -> None:
        number, told = self._lines.__getitem__, []
        for label, kind, text in turns(trial) if transcript else ():
            told.append([number(label), number(kind), *map(number, text.split("\n"))])
            self._characters += len(text)
        self.trials.append([trial.id, number(trial.question.text[:_PREVIEW_CHARACTERS]), told])

    def pack(self) -> str:
        return _pack({"lines": list(self._lines), "trials": self.trials})


def _pieces(folder: RunFolder, logs: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    index = _Index()
    starts: list[int] = []
    for agent, part in logs:
        allowance = TRANSCRIPT_BYTES // len(logs)
        trials = (trial for trial in folder.trials(agent, part) if not trial.question.private)
        while True:
            chunk, start = _Chunk(), index.size
            for trial in trials:
                index.add(_facets(trial, agent, part))
                chunk.add(trial, transcript=allowance > 0)
                if chunk.full:
                    break
            if not chunk.trials:
                break
            packed = chunk.pack()
            allowance -= len(packed)
            yield f"chunk-{len(starts)}", packed
            starts.append(start)
    yield "index", _pack({"size": index.size, "starts": starts, "facets": index.facets()})


def _facets(trial: Trial, agent: str, part: str) -> dict[str, object]:
    own: dict[str, object] = {
        "agent": agent,
        "part": part,
        "transition": trial.transition and trial.transition.replace("_", " "),
        "answer": "none" if trial.correct is None else "right" if trial.correct else "wrong",
        "status": trial.decision.status,
        "category": trial.question.category,
    }
    return own | {f"condition {name}" if name in own else name: level for name, level in trial.condition.items()}


def _pack(value: Any) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 5)).decode()
