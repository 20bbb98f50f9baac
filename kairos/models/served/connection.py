"""One kept-alive connection to one server, carrying raw JSON."""

import json
import socket
import ssl
import threading
from contextlib import suppress
from functools import cache
from typing import Any

import httpx2

from kairos.models.served.endpoints import OPENAI, Endpoint
from kairos.models.served.faults import Fault, Kind, classify, error_in

CONNECT_SECONDS = 5.0
_NEUTRAL_HEADERS = ("host", "accept", "accept-encoding", "content-length", "content-type", "user-agent")


class Connection:
    """Each worker has its own: a shared pool scans all its sockets on every request."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        from openai import OpenAI  # It takes a second, which a wrong flag or a missing key should not cost.

        self.endpoint, self._timeout = endpoint, timeout
        self._socket: socket.socket | None = None
        limits = httpx2.Timeout(timeout, connect=CONNECT_SECONDS)
        http = httpx2.Client(
            follow_redirects=False,  # A redirect could lead the key, or the questions, to another host.
            trust_env=not endpoint.loopback,
            verify=_certificates(),
            event_hooks={"request": [self._prepare]},
        )
        self._client = OpenAI(
            base_url=endpoint.url, api_key=endpoint.key or "unused", http_client=http, max_retries=0, timeout=limits
        )

    def chat(self, body: dict[str, object]) -> dict[str, Any]:
        return self._exchange("post", "/chat/completions", body, self._timeout, content=json.dumps(body).encode())

    def get(self, path: str) -> dict[str, Any]:
        return self._exchange("get", path, {}, 2 * CONNECT_SECONDS, options={"timeout": 2 * CONNECT_SECONDS})

    def close(self) -> None:
        self._client.close()

    def _prepare(self, request: httpx2.Request) -> None:
        request.extensions["trace"] = self._keep_socket
        # The library adds an organisation, a project and custom headers from OPENAI_*; only OpenAI gets them.
        if self.endpoint.provider is not OPENAI:
            for name in set(request.headers).difference(_NEUTRAL_HEADERS):
                del request.headers[name]
        if self.endpoint.key:
            request.headers["authorization"] = f"Bearer {self.endpoint.key}"

    def _keep_socket(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")

    def _hang_up(self, expired: threading.Event) -> None:
        """The library's time-out is for silence, so a reply that trickles would never reach it."""
        expired.set()
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _exchange(
        self, method: str, path: str, sent: dict[str, object], seconds: float, **arguments: object
    ) -> dict[str, Any]:
        """Return the reply's JSON object, or raise a `Fault`. Neither holds a key."""
        expired = threading.Event()
        timer = threading.Timer(seconds, self._hang_up, [expired])
        timer.daemon = True
        timer.start()
        try:
            response = getattr(self._client, method)(path, cast_to=httpx2.Response, **arguments)
        except Exception as error:
            response = getattr(error, "response", None)
            if response is None:
                raise self._transport_fault(error, expired.is_set()) from None
        finally:
            timer.cancel()
        try:
            payload = json.loads(response.content.decode(errors="replace"))
            # Written anew, so that no escape of the server's hides a key.
            if (blanked := self.endpoint.blank(plain := json.dumps(payload))) != plain:
                payload = json.loads(blanked)
        except (ValueError, RecursionError):
            if expired.is_set():
                raise self._transport_fault(TimeoutError(), expired=True) from None
            payload = response.text
        if response.is_success and isinstance(payload, dict) and not error_in(payload):
            return payload
        raise classify(response.status_code, payload, response.headers, sent, self.endpoint)

    def _transport_fault(self, error: Exception, expired: bool) -> Exception:
        cause = error.__cause__ or error
        if not isinstance(cause, httpx2.RequestError | OSError):
            return error
        reason = self.endpoint.redact(str(cause) or type(cause).__name__)
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Fault(Kind.UNREACHABLE, reason)
        if expired or isinstance(cause, httpx2.TimeoutException):
            return Fault(Kind.TIMED_OUT, f"No whole reply came within --timeout {self._timeout:g}.")
        return Fault(Kind.CRASHED, f"The connection broke: {reason}")


@cache
def _certificates() -> ssl.SSLContext:
    """Loading the trusted certificates is slow, so it is done once."""
    return httpx2.create_ssl_context()
