"""One kept-alive connection to one server, carrying raw JSON."""

import json
import ssl
from functools import cache
from typing import Any
from urllib.request import getproxies

import httpx2

from kairos.models.served.endpoints import OPENAI, Endpoint
from kairos.models.served.faults import Fault, Kind, classify
from kairos.models.served.sdk import client_class
from kairos.models.served.transport import DirectTransport

CONNECT_SECONDS = 5.0
_NEUTRAL_HEADERS = ("host", "accept", "accept-encoding", "content-type", "user-agent")


class Connection:
    """Each worker has its own: a shared pool scans all its sockets on every request."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.endpoint = endpoint
        limits = httpx2.Timeout(timeout, connect=CONNECT_SECONDS)
        if endpoint.url.startswith("http:") and (endpoint.loopback or not {"http", "all"} & set(getproxies())):
            route: dict[str, Any] = {"transport": DirectTransport()}
        else:
            route = {"verify": _certificates(), "trust_env": not endpoint.loopback}
        # A redirect could lead the key, or the questions, to another host.
        http = httpx2.Client(follow_redirects=False, timeout=limits, **route)
        self._client = _lean_client()(
            base_url=endpoint.url, api_key=endpoint.key or "unused", http_client=http, max_retries=0, timeout=limits
        )
        self._client.endpoint, self._client.templates = endpoint, {}

    def chat(self, body: dict[str, Any]) -> dict[str, Any]:
        return self._exchange("post", "/chat/completions", body, content=json.dumps(body).encode())

    def list_models(self) -> dict[str, Any]:
        return self._exchange("get", "/models", {}, options={"timeout": 2 * CONNECT_SECONDS})

    def close(self) -> None:
        self._client.close()

    def _exchange(self, method: str, path: str, sent: dict[str, Any], **arguments: Any) -> dict[str, Any]:
        """Return the reply's JSON object, or raise a `Fault` that holds no key."""
        try:
            response = getattr(self._client, method)(path, cast_to=httpx2.Response, **arguments)
        except Exception as error:
            response = getattr(error, "response", None)
            if response is None:
                raise self._transport_fault(error) from None
        try:
            payload = json.loads(response.content.decode(errors="replace"))
        except ValueError:
            payload = response.text
        if response.is_success and isinstance(payload, dict) and not payload.get("error"):
            return payload
        raise classify(response.status_code, payload, response.headers, sent, self.endpoint)

    def _transport_fault(self, error: Exception) -> Exception:
        cause = error.__cause__ or error
        if not isinstance(cause, httpx2.RequestError | OSError):
            return error
        reason = self.endpoint.redact(str(cause) or type(cause).__name__)
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Fault(Kind.UNREACHABLE, reason)
        if isinstance(cause, httpx2.TimeoutException):
            return Fault(Kind.TIMED_OUT, "No reply came within --timeout.")
        return Fault(Kind.TRANSIENT, f"The connection broke: {reason}")


@cache
def _certificates() -> ssl.SSLContext:
    """Loading the trusted certificates is slow, so it is done once."""
    return httpx2.create_ssl_context()


@cache
def _lean_client() -> Any:
    class LeanClient(client_class()):  # type: ignore[misc]
        """Builds each path's URL and headers once, rather than for every request."""

        endpoint: Endpoint
        templates: dict[str, tuple[httpx2.Request, httpx2.Headers]]

        def _build_request(self, options: Any, **arguments: Any) -> httpx2.Request:
            if options.url not in self.templates:
                request = super()._build_request(options, **arguments)
                self.templates[options.url] = request, _permitted_headers(request.headers, self.endpoint)
            first, headers = self.templates[options.url]
            return httpx2.Request(
                first.method, first.url, headers=headers, content=options.content, extensions=first.extensions
            )

    return LeanClient


def _permitted_headers(headers: httpx2.Headers, endpoint: Endpoint) -> httpx2.Headers:
    """The library adds an organisation, a project and custom headers from OPENAI_* variables; only OpenAI gets them."""
    kept = {
        name: value
        for name, value in headers.items()
        if name in _NEUTRAL_HEADERS or (endpoint.provider is OPENAI and name != "content-length")
    }
    if endpoint.key:
        kept["authorization"] = f"Bearer {endpoint.key}"
    return httpx2.Headers(kept)
