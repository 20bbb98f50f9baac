"""Share each batch among processes. The first runs the program and owns the run folder; the others only compute."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from kairos.errors import KairosError
from kairos.models.base import OnDone, Result, ignore
from kairos.models.local.mailbox import Mailbox
from kairos.models.local.model import LocalModel
from kairos.models.local.tokens import common_length
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.requests import Embedding, EmbedRequest, GenerateRequest, Reply, ScoreRequest, Scores

Request = GenerateRequest | ScoreRequest | EmbedRequest

_JSON = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
_REQUESTS: dict[str, TypeAdapter[Any]] = {
    "generate": TypeAdapter(list[GenerateRequest], config=_JSON),
    "score": TypeAdapter(list[ScoreRequest], config=_JSON),
    "embed": TypeAdapter(list[EmbedRequest], config=_JSON),
}
_RESULTS: dict[str, TypeAdapter[Any]] = {
    "generate": TypeAdapter(list[tuple[int, Reply]], config=_JSON),
    "score": TypeAdapter(list[tuple[int, Scores]], config=_JSON),
    "embed": TypeAdapter(list[tuple[int, Embedding]], config=_JSON),
}


class ShardedModel(LocalModel):
    def __init__(self, settings: ModelSettings, runtime: Runtime, mailbox: Mailbox) -> None:
        super().__init__(settings, runtime)
        self.batch_size *= mailbox.size
        self._mailbox = mailbox
        self._opening = {"settings": settings.model_dump(mode="json"), "runtime": runtime.model_dump(mode="json")}

    def environment(self) -> dict[str, Any]:
        return {**super().environment(), "processes": self._mailbox.size}

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        return self._scatter("generate", super().generate, requests, done)

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        return self._scatter("score", super().score, requests, done)

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        return self._scatter("embed", super().embed, requests, done)

    def close(self) -> None:
        self._mailbox.broadcast({"do": "close"})
        super().close()

    def _scatter(
        self, method: str, here: Callable[..., object], requests: Sequence[Request], done: OnDone[Result]
    ) -> list[Result]:
        shards = split_by_prefix(requests, self._mailbox.size)
        call = {"do": method, "call": uuid.uuid4().hex, "model": self._opening, "identity": self.identity()}
        for rank, shard in enumerate(shards):
            if rank and shard:
                share = _REQUESTS[method].dump_json([requests[index] for index in shard]).decode()
                self._mailbox.send(rank, {**call, "requests": share})
        results: dict[int, Result] = {}

        def accept(rank: int, group: Sequence[tuple[int, Result]]) -> None:
            finished = [(shards[rank][at], result) for at, result in group]
            results.update(finished)
            done(finished)

        def collect() -> None:
            message = self._mailbox.receive()
            if message["call"] != call["call"]:  # Left over from a call that failed.
                return
            if "error" in message:
                raise KairosError(message["error"])
            accept(message["rank"], _RESULTS[method].validate_json(message["results"]))

        def accept_own(group: Sequence[tuple[int, Result]]) -> None:
            accept(0, group)
            while self._mailbox.has_mail():
                collect()

        here([requests[index] for index in shards[0]], accept_own)
        while len(results) < len(requests):
            collect()
        return [results[index] for index in range(len(requests))]


def split_by_prefix(requests: Sequence[Request], count: int) -> list[list[int]]:
    """Cut the requests, in prompt order, into shards with about equal amounts of distinct text."""
    texts = ["\n".join(message.content for message in request.prompt.messages) for request in requests]
    order = sorted(range(len(requests)), key=texts.__getitem__)
    previous = dict(zip(order[1:], (texts[index] for index in order), strict=False))
    work = [
        1 + len(text) - common_length(text, previous.get(index, "")) + getattr(requests[index], "max_tokens", 0)
        for index, text in enumerate(texts)
    ]
    shards: list[list[int]] = [[] for _ in range(count)]
    total, before, rank = sum(work), 0, 0
    for index in order:
        if texts[index] != previous.get(index):  # One prompt's samples stay together, to share its prefill.
            rank = before * count // total
        shards[rank].append(index)
        before += work[index]
    return shards


def serve(mailbox: Mailbox) -> None:
    """Answer the first process until it exits, holding one model at a time."""
    model: LocalModel | None = None
    opening = None
    while (message := mailbox.receive())["do"] != "exit":
        if model and message.get("model") != opening:
            model.close()
            model = None
        if message["do"] == "close":
            continue
        opening = message["model"]
        try:
            model = model or LocalModel(ModelSettings(**opening["settings"]), Runtime(**opening["runtime"]))
            _answer(model, message, mailbox)
        except KairosError as error:
            mailbox.send(0, {"call": message["call"], "error": f"Process {mailbox.rank}: {error}"})


def _answer(model: LocalModel, message: dict[str, Any], mailbox: Mailbox) -> None:
    model.resume(message["identity"])
    if model.identity() != message["identity"]:
        raise KairosError(f"Its {model.name} differs from the first process's. Set --revision and --dtype.")
    method = message["do"]

    def report(group: Sequence[tuple[int, Any]]) -> None:
        results = _RESULTS[method].dump_json(list(group)).decode()
        mailbox.send(0, {"call": message["call"], "rank": mailbox.rank, "results": results})

    getattr(model, method)(_REQUESTS[method].validate_json(message["requests"]), report)
