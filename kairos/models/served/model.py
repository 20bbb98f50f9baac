"""The served backend: the cache first, then the servers."""

import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from kairos.errors import KairosError
from kairos.models.base import THINKING_MAX_TOKENS, Capability, Model, OnDone, ignore
from kairos.models.prices import Price
from kairos.models.served.cache import REUSED, UNUSABLE, ReplyCache
from kairos.models.served.caller import Caller
from kairos.models.served.completions import Completion
from kairos.models.served.dialect import OWN_TEMPERATURE, Dialect
from kairos.models.served.draws import Draw, plan
from kairos.models.served.endpoints import AZURE, find_endpoints
from kairos.models.served.servers import Servers
from kairos.models.served.workers import Crew, Worker
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.requests import GenerateRequest, Reply
from kairos.seeding import seed_for

QUIET_SECONDS = 20.0
"""How long no reply may come before the run says that it is waiting."""
THOUGHT_ANYWAY = "Thinking was switched off, and some replies show reasoning all the same."


class ServedModel(Model):
    needs_trial = True

    def __init__(
        self, name: str, settings: ModelSettings, runtime: Runtime, env: Mapping[str, str] = os.environ
    ) -> None:
        endpoints = find_endpoints(name, runtime.base_url, runtime.api_key_env, env)
        self.name, self.provider = name, endpoints[0].provider
        # The pipe drains at the end of each batch, which costs about one reply's time in every 64.
        self.batch_size = min(64 * runtime.concurrency, 16_384)
        if self.provider.hosted:  # Many hosted models think only on hard questions, which no probe shows.
            self.default_max_tokens = THINKING_MAX_TOKENS
        self.servers = Servers(name, endpoints, runtime)
        self._dialect = Dialect(name, self.provider, settings)
        self._dialect.vendor = self.servers.all[0].vendor
        self.thinks = self._dialect.thinking or None
        price = Price.parse(runtime.price) if runtime.price else None
        if not (price or endpoints[0].loopback):
            price = Price.listed(name, endpoints[0].url)
        if runtime.max_cost and not price:
            raise KairosError(f"--max-cost needs the price of {name}. Give --price, or price= among its options.")
        self.price = str(price or "")
        self._caller = Caller(self.servers, self._dialect, runtime, price)
        self._cache = ReplyCache(runtime.cache)
        self._settings, self._runtime = settings, runtime
        self._learning_n = threading.Lock()
        self._notes: set[str] = set()

    def identity(self) -> dict[str, object]:
        settings = self._settings
        return {"backend": "served", "model": self.name, "thinking": settings.thinking, **settings.request_fields()}

    def environment(self) -> dict[str, object]:
        return {
            "provider": self.provider.name,
            "base_urls": [server.endpoint.url for server in self.servers.all],
            **self.seen(),
        }

    def seen(self) -> dict[str, object]:
        return self.servers.sameness.seen() | ({"own_temperature": True} if self._own_temperature else {})

    def expect(self, seen: Mapping[str, object]) -> None:
        self.servers.expect(seen)
        self._notes.update([OWN_TEMPERATURE] if seen.get("own_temperature") else [])

    def check_settings(self, given: Mapping[str, object], *, thought: bool = False) -> None:
        if self._settings.revision or self._settings.dtype != "auto":
            raise KairosError(f"The server chooses the weights of {self.name}. Leave out --revision and --dtype.")
        self._dialect.check(given, thought)

    def applied_temperature(self, wanted: float) -> float:
        return 1.0 if self._own_temperature else min(wanted, 1.0) if self._dialect.vendor == "anthropic" else wanted

    @property
    def _own_temperature(self) -> bool:
        return OWN_TEMPERATURE in self._notes or OWN_TEMPERATURE in self._dialect.notes()

    def notes(self) -> list[str]:
        cache = [UNUSABLE] if self._cache.broken else []
        # A hosted name that has been rerouted shows only in the replies. Azure's names are the user's own.
        named, asked = self.servers.sameness.name, self.name.rpartition("/")[2].partition(":")[0]
        moved = named and self.provider.hosted and self.provider is not AZURE and asked not in named
        rerouted = [f"The replies to requests for {self.name} came from {named}."] if moved else []
        return sorted(self._notes.union(self._dialect.notes(), self.servers.notes, cache, rerouted))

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
        first = next((server for server in self.servers.all if server.entry), self.servers.all[0])
        supported = first.entry.get("supported_parameters") if self.provider.hosted else None
        self._dialect.vendor, self._dialect.supported = first.vendor, supported or ()
        self._caller.usage.spending.begin_batch()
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

        crew.run(lambda worker, draw: self._draw(draw, partial(ask, worker, draw)), self._report_silence)
        if errors := [reply.error for reply in replies.values() if reply.status == "pending"]:
            print(f"Gave up on {len(errors):,} request(s) for now. The last error was: {errors[-1]}", file=sys.stderr)
        return [replies[position] for position in range(len(requests))]

    def close(self) -> None:
        self.servers.close()
        self._cache.close()

    def _report_silence(self, seconds: float) -> None:
        if seconds >= QUIET_SECONDS:
            why = f" The last error was: {fault}" if (fault := self._caller.last_fault) else ""
            self.servers.say(f"Waiting for {self.name}, which has given no reply for {seconds:,.0f} s.{why}")

    def _take_cached(self, draws: list[Draw]) -> dict[int, Reply]:
        """Remove from `draws` the samples that the cache holds. They cost nothing, so they report no tokens."""
        wanted = {draw.key(sample): (draw, sample) for draw in draws for sample in draw.positions}
        replies: dict[int, Reply] = {}
        for key, (reply, notes) in self._cache.get(list(wanted), {s.source for s in self.servers.all}).items():
            self.servers.sameness.check_name(reply.model)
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
        if self._dialect.thinking is False and any(reply.reasoning not in ("", reply.text) for reply in returned):
            completion.notes.append(THOUGHT_ANYWAY)
        self._notes.update(completion.notes)
        notes = [*self._dialect.notes(), *completion.notes]
        self._cache.put(completion.source, [(draw.key(sample), reply) for sample, reply in settled], notes)
        pairs = [(position, reply) for sample, reply in settled for position in draw.positions.pop(sample)]
        if pairs:
            position, reply = pairs[0]
            read, written = completion.prompt_tokens, completion.completion_tokens
            pairs[0] = position, replace(reply, prompt_tokens=read, completion_tokens=written)
        return pairs
