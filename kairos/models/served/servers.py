"""The servers of one model: what each serves, which are alive, and when the next request may go."""

import math
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from kairos.errors import IncompleteError, KairosError
from kairos.models.served.connection import Connection
from kairos.models.served.endpoints import OPENROUTER, Endpoint
from kairos.models.served.faults import Fault, Kind
from kairos.models.served.sameness import Sameness
from kairos.models.settings import Runtime
from kairos.seeding import digest

OUTAGE_SECONDS = 15.0
"""How long every server may be unreachable before the run stops."""
LONGEST_REST_SECONDS = 60.0
"""A dead server is tried again at growing intervals, up to this."""
LOADING_SECONDS = 300.0
LISTING_TRIES = 4
RELISTING_SECONDS, LOCAL_RELISTING_SECONDS = 30.0, 1.0
"""How often a listing is read again when it says nothing but the model's name."""
SECONDS_BETWEEN_LINES = 30.0
_TELLING = "id", "root", "parent", "meta", "max_model_len", "digest", "revision", "quantization"
_VENDORS = {"api.anthropic.com": "anthropic", "api.deepseek.com": "deepseek"}

SERVER_LOST = "A server could not be reached for part of the run, and the others took its share."
CONTEXT_UNKNOWN = (
    "Ollama did not give its context length, and it drops text beyond that in silence. "
    "Check that OLLAMA_CONTEXT_LENGTH holds the longest prompt and its reply."
)
SERVERS_DIFFER = "The servers describe the model differently under /models. Check that they hold the same weights."


@dataclass(eq=False)
class Server:
    endpoint: Endpoint
    listed: list[str] = field(default_factory=list)
    """The names under /models."""
    weights: dict[str, object] = field(default_factory=dict)
    """What /models says that tells this model from another of its name."""
    entry: dict[str, Any] = field(default_factory=dict)
    """All that it says of the model."""
    listed_at: float = 0.0
    """When the last reading of /models began; 0 if one is due."""
    listing: threading.Lock = field(default_factory=threading.Lock)
    context: int | None = None
    """Ollama's context length; 0 if it does not say."""
    source: str = ""
    """Names this server and its model in the reply cache."""
    unreachable_since: float | None = None
    rests_until: float = 0.0
    paused_until: float = 0.0

    @property
    def vendor(self) -> str:
        url, owner = urlsplit(self.endpoint.url), str(self.entry.get("owned_by") or "")
        if owner == "library" or url.port == 11434:
            return "ollama"
        # A gateway names a model's maker as its owner, and has a dialect of its own.
        own = owner in ("vllm", "llamacpp") or (owner in _VENDORS.values() and self.endpoint.loopback)
        return _VENDORS.get(url.hostname or "", owner if own else "")


class Servers:
    def __init__(self, model: str, endpoints: list[Endpoint], runtime: Runtime) -> None:
        self.all = [Server(endpoint) for endpoint in endpoints]
        self.notes: set[str] = set()
        self.sameness = Sameness()
        self.may_change = True
        """False for a server of the run's own, whose weights need no watching."""
        self._model, self._runtime = model, runtime
        self._connections: dict[tuple[int, Server], Connection] = {}
        self._lock = threading.Lock()
        self._next_start, self._said_at = 0.0, -math.inf
        self._ever_reached = self._greeted = False

    def connection(self, worker: int, server: Server) -> Connection:
        if (worker, server) not in self._connections:
            self._connections[worker, server] = Connection(server.endpoint, self._runtime.timeout)
        return self._connections[worker, server]

    def say(self, text: str) -> None:
        """Tell the user why the run stands still, but not often."""
        with self._lock:
            if time.monotonic() - self._said_at >= SECONDS_BETWEEN_LINES:
                self._said_at = time.monotonic()
                print(text, file=sys.stderr)

    def expect(self, seen: Mapping[str, object]) -> None:
        self.sameness.expect(seen)
        self._greeted = False

    def greet(self) -> None:
        """Ask each server, once in a run, what it serves. Raises when none is there."""
        if self._greeted:
            return
        _allow_sockets(self._runtime.concurrency * len(self.all))
        for server in self.all:
            self.connection(0, server)  # The first one imports the library, which threads must not race to do.
            deadline = time.monotonic() + LOADING_SECONDS
            while True:
                try:
                    self.identify(0, server, patient=time.monotonic() < deadline)
                except Fault as fault:
                    if fault.kind is not Kind.UNREACHABLE:
                        self.say(f"Waiting for {server.endpoint.url} ({fault}).")
                        time.sleep(1)
                        continue
                    self.unreachable(server, fault)
                break
        self.sameness.adopt(server.weights for server in self.all)
        self._greeted = True

    def identify(self, worker: int, server: Server, patient: bool = True) -> None:
        """Read the server's listing, and refuse a change in it."""
        provider, began = server.endpoint.provider, time.monotonic()
        entries = [] if provider.hosted and provider is not OPENROUTER else self._listing(worker, server, patient)
        named = [entry for entry in entries if entry.get("id") in (self._model, f"{self._model}:latest")]
        # llama.cpp answers to any name with the one model that it holds.
        if entry := named[0] if named else entries[0] if len(entries) == 1 else {}:
            server.entry = entry
        # Ollama dates a model by its last change; other servers give the time of day, or of their start.
        telling = (*_TELLING, "created") if server.vendor == "ollama" else () if provider.hosted else _TELLING
        weights = {name: entry[name] for name in telling if entry.get(name) is not None}
        if weights or not server.source:
            server.weights, server.source = weights, digest(server.endpoint.url, weights)
        server.listed, server.listed_at = [str(entry.get("id")) for entry in entries], began
        self.sameness.check_listing(server.endpoint.url, server.weights)
        if len({digest(other.weights) for other in self.all if other.weights}) > 1:
            self.notes.add(SERVERS_DIFFER)

    def confirm(self, worker: int, server: Server) -> None:
        """Refuse a reply that has just come unless the server still lists the run's model. Workers share a reading."""
        arrived = time.monotonic()
        if server.weights and self.may_change:
            interval = LOCAL_RELISTING_SECONDS if server.endpoint.loopback else RELISTING_SECONDS
            stale = arrived - (interval if server.weights == {"id": self._model} else 0)
            with server.listing, suppress(Fault):  # A server that has died since holds no other model.
                if server.listed_at <= stale:
                    self.identify(worker, server)
        self.sameness.adopt([server.weights])
        self.sameness.check_listing(server.endpoint.url, server.weights)

    def silent_context(self, worker: int, server: Server) -> int:
        """The length beyond which Ollama drops text without a word, or 0. It is known only once the model is loaded."""
        if server.vendor == "ollama" and server.context is None:
            context, names = 0, (self._model, f"{self._model}:latest")
            with suppress(Fault, LookupError, TypeError, ValueError):
                loaded = self.connection(worker, server).get(server.endpoint.url.removesuffix("/v1") + "/api/ps")
                context = [int(each["context_length"]) for each in loaded["models"] if each["name"] in names].pop()
            server.context = context
            self.notes.update([] if context else [CONTEXT_UNKNOWN])
        return server.context or 0

    def _listing(self, worker: int, server: Server, patient: bool) -> list[dict[str, object]]:
        """Some servers have none. A passing fault must not look like that, or every cached reply would be missed."""
        listing = None
        for _ in range(LISTING_TRIES):
            try:
                listing = self.connection(worker, server).get("/models").get("data")
                break
            except Fault as fault:
                # llama.cpp opens its port before it has loaded the model.
                if fault.kind is Kind.UNREACHABLE or (patient and "loading model" in str(fault).lower()):
                    raise
                if fault.kind not in (Kind.TRANSIENT, Kind.CRASHED, Kind.THROTTLED):
                    break
                time.sleep(0.05)
        self.reached(server)
        return [entry for entry in listing if isinstance(entry, dict)] if isinstance(listing, list) else []

    def choose(self, worker: int, failures: int) -> Server:
        """A worker keeps to one server, whose cache holds its last prompt, until that one fails it."""
        now = time.monotonic()
        home = self.all[(worker + failures) % len(self.all)]
        ready = [server for server in self.all if max(server.rests_until, server.paused_until) <= now]
        if home in ready:
            return home
        if ready:
            return ready[(worker // len(self.all) + failures) % len(ready)]
        return min(self.all, key=lambda s: (s.unreachable_since is not None, max(s.rests_until, s.paused_until)))

    def delay(self, server: Server) -> float:
        """Seconds to wait before asking again; 0 takes the turn."""
        with self._lock:
            now = time.monotonic()
            wait = max(server.paused_until, self._next_start) - now
            if wait <= 0 and self._runtime.rpm:
                self._next_start = now + 60 / self._runtime.rpm
            return max(wait, 0.0)

    def pause(self, server: Server, seconds: float) -> None:
        """Hold back every worker, since a rate limit is on the account and not on the request."""
        with self._lock:
            server.paused_until = max(server.paused_until, time.monotonic() + seconds)

    def rest(self, server: Server, seconds: float) -> None:
        """Send to the server only if no other will do."""
        server.rests_until = time.monotonic() + seconds

    def reached(self, server: Server) -> None:
        server.unreachable_since, self._ever_reached = None, True

    def unreachable(self, server: Server, fault: Fault) -> None:
        """Pass the server over. Raises when there is none left to hope for."""
        with self._lock:
            now = time.monotonic()
            server.unreachable_since = server.unreachable_since or now
            server.listed_at, server.context = 0, None  # It may come back holding another model.
            self.rest(server, min(1 + now - server.unreachable_since, LONGEST_REST_SECONDS))
            lost = [other.unreachable_since for other in self.all if other.unreachable_since]
        urls = ", ".join(other.endpoint.url for other in self.all)
        if len(lost) < len(self.all):
            self.notes.add(SERVER_LOST)
        elif not self._ever_reached:
            raise KairosError(f"No server answers at {urls} ({fault}). Start it, or correct --base-url.")
        elif now - max(lost) >= OUTAGE_SECONDS:
            raise IncompleteError(f"Lost {urls} ({fault}). Every reply is saved; rerun once a server is back.")
        else:
            self.say(f"Waiting up to {OUTAGE_SECONDS:g} s for {urls} to come back ({fault}).")

    def close(self) -> None:
        connections, self._connections = self._connections, {}
        for connection in list(connections.values()):
            connection.close()


def _allow_sockets(count: int) -> None:
    """Shells often allow 256 or 1,024 open files, and running out would look like a dead server."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count + 256:
            resource.setrlimit(resource.RLIMIT_NOFILE, (count + 256 if hard < 0 else min(count + 256, hard), hard))
