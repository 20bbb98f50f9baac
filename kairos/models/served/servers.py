"""The servers of one model: what each serves, which are alive, and when the next request may go."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from kairos.errors import IncompleteError, KairosError
from kairos.models.served.connection import Connection
from kairos.models.served.endpoints import Endpoint
from kairos.models.served.faults import Fault, Kind
from kairos.models.settings import Runtime
from kairos.seeding import digest

OUTAGE_SECONDS = 15.0
"""How long every server may be unreachable before the run stops."""
LONGEST_REST_SECONDS = 60.0
"""A dead server is tried again at growing intervals, up to this."""
LOADING_SECONDS = 300.0
LISTING_TRIES = 4

SERVER_LOST = "A server could not be reached for part of the run, and the others took its share."
SERVERS_DIFFER = "The servers describe the model differently under /models. Check that they hold the same weights."


@dataclass(eq=False)
class Server:
    endpoint: Endpoint
    listed: list[str] = field(default_factory=list)
    """The names under /models."""
    weights: dict[str, object] = field(default_factory=dict)
    """What /models says that tells this model from another of its name."""
    identified: bool = False
    ollama: bool = False
    vllm: bool = False
    source: str = ""
    """Names this server and its model in the reply cache."""
    unreachable_since: float | None = None
    rests_until: float = 0.0
    paused_until: float = 0.0


class Servers:
    def __init__(self, model: str, endpoints: list[Endpoint], runtime: Runtime) -> None:
        self.all = [Server(endpoint) for endpoint in endpoints]
        self.notes: set[str] = set()
        self._model, self._runtime = model, runtime
        self._connections: dict[tuple[int, Server], Connection] = {}
        self._lock = threading.Lock()
        self._next_start = 0.0
        self._ever_reached = False

    def connection(self, worker: int, server: Server) -> Connection:
        if (worker, server) not in self._connections:
            self._connections[worker, server] = Connection(server.endpoint, self._runtime.timeout)
        return self._connections[worker, server]

    def greet(self) -> None:
        """Ask each server, once, what it serves. Raises when none is there."""
        if any(server.source for server in self.all):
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
                        time.sleep(1)
                        continue
                    self.unreachable(server, fault)
                break

    def identify(self, worker: int, server: Server, patient: bool = True) -> None:
        entries = [] if server.endpoint.provider.hosted else self._listing(worker, server, patient)
        server.listed = [str(entry.get("id")) for entry in entries]
        named = [entry for entry in entries if entry.get("id") in (self._model, f"{self._model}:latest")]
        # llama.cpp answers to any name with the one model that it holds.
        entry = named[0] if named else entries[0] if len(entries) == 1 else {}
        server.ollama = entry.get("owned_by") == "library" or ":11434/" in server.endpoint.url
        server.vllm = entry.get("owned_by") == "vllm"
        # Ollama dates a model by its last change; other servers give the time of day.
        telling = ("id", "root", "parent", "meta", "max_model_len", *(["created"] if server.ollama else []))
        weights = {name: entry[name] for name in telling if entry.get(name) is not None}
        source = digest(server.endpoint.url, weights)
        if weights and server.weights and weights != server.weights:
            raise KairosError(
                f"{server.endpoint.url} came back with a different model or context length. "
                "Serve the first one again, or start a new run folder."
            )
        if weights or not server.source:
            server.weights, server.source = weights, source
        server.identified = True
        if len({digest(other.weights) for other in self.all if other.weights}) > 1:
            self.notes.add(SERVERS_DIFFER)

    def _listing(self, worker: int, server: Server, patient: bool) -> list[dict[str, object]]:
        """Some servers have none. A passing fault must not look like that, or every cached reply would be missed."""
        listing = None
        for _ in range(LISTING_TRIES):
            try:
                listing = self.connection(worker, server).list_models().get("data")
                break
            except Fault as fault:
                # llama.cpp opens its port before it has loaded the model.
                if fault.kind is Kind.UNREACHABLE or (patient and "loading model" in str(fault).lower()):
                    raise
                if fault.kind not in (Kind.TRANSIENT, Kind.THROTTLED):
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
            server.identified = False  # It may come back holding another model.
            self.rest(server, min(1 + now - server.unreachable_since, LONGEST_REST_SECONDS))
            lost = [other.unreachable_since for other in self.all if other.unreachable_since]
        urls = ", ".join(other.endpoint.url for other in self.all)
        if len(lost) < len(self.all):
            self.notes.add(SERVER_LOST)
        elif not self._ever_reached:
            raise KairosError(f"No server answers at {urls} ({fault}). Start it, or correct --base-url.")
        elif now - max(lost) >= OUTAGE_SECONDS:
            raise IncompleteError(f"Lost {urls} ({fault}). Every reply is saved; rerun once a server is back.")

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
