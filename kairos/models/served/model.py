"""The served backend: the cache first, then the servers."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from kairos.errors import KairosError
from kairos.models.base import THINKING_MAX_TOKENS, Capability, Model, OnDone, ignore
from kairos.models.served.cache import REUSED, UNUSABLE, ReplyCache
from kairos.models.served.caller import Caller
from kairos.models.served.completions import Completion
from kairos.models.served.dialect import Dialect
from kairos.models.served.draws import Draw, plan
from kairos.models.served.endpoints import find_endpoints
from kairos.models.served.servers import Servers
from kairos.models.served.workers import Crew, Worker
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.requests import GenerateRequest, Reply
from kairos.seeding import seed_for


class ServedModel(Model):
    def __init__(
        self, name: str, settings: ModelSettings, runtime: Runtime, env: Mapping[str, str] = os.environ
    ) -> None:
        endpoints = find_endpoints(name, runtime.base_url, runtime.api_key_env, env)
        self.name, self.provider = name, endpoints[0].provider
        # The pipe drains at the end of each batch, which costs about one reply's time in every 64.
        self.batch_size = min(64 * runtime.concurrency, 16_384)
        self.thinks = settings.thinking or None
        if self.provider.hosted:  # Many hosted models think only on hard questions, which no probe shows.
            self.default_max_tokens = THINKING_MAX_TOKENS
        self.servers = Servers(name, endpoints, runtime)
        self._dialect = Dialect(name, self.provider, settings.thinking)
        self._caller = Caller(self.servers, self._dialect, runtime)
        self._cache = ReplyCache(runtime.cache)
        self._runtime = runtime
        self._learning_n = threading.Lock()
        self._notes: set[str] = set()
        if settings.revision or settings.dtype != "auto":
            self._notes.add("--revision and --dtype had no effect, since the server chooses the weights.")

    def identity(self) -> dict[str, object]:
        return {"backend": "served", "model": self.name, "thinking": self._dialect.thinking}

    def environment(self) -> dict[str, object]:
        described = [server.weights for server in self.servers.all if server.weights]
        return {
            "provider": self.provider.name,
            "base_urls": [server.endpoint.url for server in self.servers.all],
            **({"served_as": described[0]} if described else {}),
        }

    def notes(self) -> list[str]:
        cache = [UNUSABLE] if self._cache.broken else []
        return sorted(self._notes.union(self._dialect.notes(), self.servers.notes, cache))

    def why_not(self, capability: Capability) -> str:
        letters = " --readout letter works on a server that gives log-probabilities." if capability == "score" else ""
        return f"A server returns only text: use a local model (an alias, a Hub id or a folder).{letters}"

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        for request in requests:
            if request.prompt.bias:
                raise self._lacks("steer", "This request")
            if request.prompt.begun or (request.prompt.prefill and not request.answer_now):
                raise KairosError(f"{self.name} cannot continue a reply that is already begun. Use a local model.")
        if not requests:
            return []
        self.servers.greet()
        self._dialect.ollama = any(server.ollama for server in self.servers.all)
        self._dialect.vllm = all(server.vllm for server in self.servers.all)
        draws = plan(requests, self.identity())
        if replies := self._take_cached(draws):
            done(list(replies.items()))
        # Half-answered draws go last: by then it is known whether asking for them with `n` is of any use.
        crew = Crew(
            self._runtime.concurrency,
            [draw for draw in draws if draw.first in draw.positions],
            [draw for draw in draws if draw.positions and draw.first not in draw.positions],
        )

        def ask(worker: Worker, draw: Draw, samples: range) -> None:
            seed = seed_for(draw.request.seed, samples.start)
            completion = self._caller.call(worker, draw.request, seed, len(samples))
            with crew.saving():
                if pairs := self._record(draw, samples, completion):
                    replies.update(pairs)
                    done(pairs)

        crew.run(lambda worker, draw: self._draw(draw, partial(ask, worker, draw)))
        return [replies[position] for position in range(len(requests))]

    def close(self) -> None:
        self.servers.close()
        self._cache.close()

    def _take_cached(self, draws: list[Draw]) -> dict[int, Reply]:
        """Remove from `draws` the samples that the cache holds. They cost nothing, so they report no tokens."""
        wanted = {draw.key(sample): (draw, sample) for draw in draws for sample in draw.positions}
        replies: dict[int, Reply] = {}
        for key, (reply, notes) in self._cache.get(list(wanted), {s.source for s in self.servers.all}).items():
            draw, sample = wanted[key]
            replies |= dict.fromkeys(draw.positions.pop(sample), reply)
            self._notes.update(notes, [REUSED])
        return replies

    def _draw(self, draw: Draw, ask: Callable[[range], None]) -> None:
        if draw.first in draw.positions or self._dialect.takes_n:
            ask(draw.block())
        elif self._dialect.takes_n is None:
            with self._learning_n:
                if self._dialect.takes_n is None:
                    ask(draw.block())
            if draw.positions and self._dialect.takes_n:
                ask(draw.block())
        for sample in sorted(draw.positions):
            ask(range(sample, sample + 1))

    def _record(self, draw: Draw, samples: range, completion: Completion) -> list[tuple[int, Reply]]:
        """Mark the samples that a call settled, cache them, and return them by position in the batch."""
        returned = completion.replies if completion.source else completion.replies * len(samples)
        settled = [pair for pair in zip(samples, returned, strict=False) if pair[0] in draw.positions]
        self._notes.update(completion.notes)
        notes = [*self._dialect.notes(), *completion.notes]
        self._cache.put(completion.source, [(draw.key(sample), reply) for sample, reply in settled], notes)
        pairs = [(position, reply) for sample, reply in settled for position in draw.positions.pop(sample)]
        if pairs:
            position, reply = pairs[0]
            read, written = completion.prompt_tokens, completion.completion_tokens
            pairs[0] = position, replace(reply, prompt_tokens=read, completion_tokens=written)
        return pairs
