"""One kept-alive connection to one server, carrying raw JSON."""

import json
import ssl
from functools import cache
from typing import Any

import httpx2

from kairos.models.served.endpoints import OPENAI, Endpoint
from kairos.models.served.faults import Fault, Kind, classify

CONNECT_SECONDS = 5.0
_NEUTRAL_HEADERS = ("host", "accept", "accept-encoding", "content-length", "content-type", "user-agent")


class Connection:
    """Each worker has its own: a shared pool scans all its sockets on every request."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        from openai import OpenAI  # It takes a second, which a wrong flag or a missing key should not cost.

        self.endpoint = endpoint
        limits = httpx2.Timeout(timeout, connect=CONNECT_SECONDS)
        http = httpx2.Client(
            follow_redirects=False,  # A redirect could lead the key, or the questions, to another host.
            trust_env=not endpoint.loopback,
            verify=_certificates(),
            event_hooks={"request": [self._restrict_headers]},
        )
        self._client = OpenAI(
            base_url=endpoint.url, api_key=endpoint.key or "unused", http_client=http, max_retries=0, timeout=limits
        )

    def chat(self, body: dict[str, object]) -> dict[str, Any]:
        return self._exchange("post", "/chat/completions", body, content=json.dumps(body).encode())

    def list_models(self) -> dict[str, object]:
        return self._exchange("get", "/models", {}, options={"timeout": 2 * CONNECT_SECONDS})

    def close(self) -> None:
        self._client.close()

    def _restrict_headers(self, request: httpx2.Request) -> None:
        """The library adds an organisation, a project and custom headers from OPENAI_*; only OpenAI gets them."""
        if self.endpoint.provider is not OPENAI:
            for name in set(request.headers).difference(_NEUTRAL_HEADERS):
                del request.headers[name]
        if self.endpoint.key:
            request.headers["authorization"] = f"Bearer {self.endpoint.key}"

    def _exchange(self, method: str, path: str, sent: dict[str, object], **arguments: object) -> dict[str, Any]:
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
