"""Read what went wrong from a server's error, whichever dialect it is in."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto
from typing import Any

from kairos.models.served.endpoints import Endpoint


class Kind(Enum):
    TRANSIENT = auto()
    CRASHED = auto()
    """The server failed on this request: by chance, or for something in it."""
    CUT = auto()
    """The reply reached the token cap, and the server sent an error in its place."""
    TIMED_OUT = auto()
    THROTTLED = auto()
    UNREACHABLE = auto()
    PARAMETER = auto()
    """Something in the request that can be left out or said differently."""
    ITEM = auto()
    """This prompt will never be answered; others will."""
    UNEXPLAINED = auto()
    """A refusal that may be about this prompt or about every prompt."""
    NOT_FOUND = auto()
    FATAL = auto()


class Fault(Exception):
    def __init__(self, kind: Kind, message: str, wait: float | None = None, parameters: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.kind, self.wait, self.parameters = kind, wait, parameters


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_TOO_LONG = _any_of(
    r"context[ _](length|size|window|limit)",
    r"maximum (model|allowed)( input)? length",
    r"(prompt|input)[^.]{0,40} too long",
    r"input token count",
    r"string_above_max_length",
    r"max_tokens must be at least 1, got -",
    r"max_model_len",
    r"request too large",
    # A cap that is too high must be lowered, and not be dropped as if the field were unknown.
    r"max_?(new_|completion_|output_?)?tokens\b.{0,80}(too (large|big|high)|exceed|(not be|is) (greater|larger|more))",
    r"max_?(new_|completion_|output_?)?tokens\b.{0,80}(less than|at most|<=|\d > \d|range)",
)
_CUT = _any_of(r"output limit was reached")
_OVER_LIMIT = re.compile(r"limit:? (\d+)\b.{0,40}\brequested:? ~?(\d+)", re.IGNORECASE)
_FILTERED = _any_of(
    r"content[ _](filter|policy|management)", r"invalid_prompt", r"flagged", r"prohibited_content", r"moderation"
)
# Gemini words a limit by the minute just as OpenAI words an empty account, so the wording itself is no guide.
_QUOTA_SPENT = _any_of(r"insufficient_quota", r"billing_hard_limit", r"PerDay", r"per-day", r"limit: 0\b")
_BAD_KEY = _any_of(r"api[ _]key[ _](not valid|invalid|expired)", r"(invalid|incorrect|valid)[ _]api[ _]key")
_NO_MODEL = _any_of(
    r"model_not_found", r"not a valid model", r"model[^\n]{0,120}(does not exist|not found)", r"(unknown|invalid) model"
)
_RETIRED = _any_of(r"\bmodel\b.{0,120}(has been|is|was) (deprecated|retired|decommissioned|no longer available)")
_NO_SYSTEM_ROLE = _any_of(
    r"system (role|messages?)[^.]{0,20} not supported", r"does not support 'system'", r"developer instruction is not"
)
_OTHER_NAMES = {
    "n": r"candidate_?count|multiple candidates|completion choice|n_cmpl",
    "max_tokens": r"max_?output_?tokens",
    "reasoning_effort": r"thinking|budget|reasoning[. ]effort",
}
_ESSENTIAL = ("model", "messages")
TOO_LONG = "The prompt is too long"


def classify(
    status: int, payload: object, headers: Mapping[str, str], sent: dict[str, Any], endpoint: Endpoint
) -> Fault:
    error, in_reply = _error_object(payload), status < 300
    if in_reply:
        if isinstance(payload, str) and "html" in headers.get("content-type", ""):
            return Fault(Kind.NOT_FOUND, "it sent a web page")
        if not isinstance(payload, dict):
            return Fault(Kind.TRANSIENT, "The reply was cut off, or is not JSON.")
        # OpenRouter has sent 200 by the time that the model behind it fails.
        codes = (str(error.get(name)) for name in ("code", "status", "status_code"))
        status = next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), 502)
    whole = json.dumps(error)
    words = str(error.get("message") or error.get("detail") or whole)
    if isinstance(error.get("metadata"), dict) and error["metadata"].get("raw"):
        words += f" {error['metadata']['raw']}"
    said = f"HTTP {status}: {' '.join(endpoint.redact(words).split())[:400]}"
    wait = retry_after(headers, whole)

    if (status == 402 and wait is None) or (status in (400, 403, 429) and _QUOTA_SPENT.search(whole)):
        return Fault(Kind.FATAL, f"The quota at {endpoint.url} is spent ({said}). Add credit or wait, then rerun.")
    if _CUT.search(words):
        return Fault(Kind.CUT, said)
    counts = _OVER_LIMIT.search(re.sub(r"(?<=\d),(?=\d{3})", "", words))
    if status == 429 and ("too large" in words.lower() or (counts and float(counts[2]) > float(counts[1]))):
        return Fault(Kind.ITEM, f"{TOO_LONG} for the account's rate limit ({said})")
    if status in (402, 429):
        return Fault(Kind.THROTTLED, said, wait)
    if _NO_SYSTEM_ROLE.search(words) and any(message["role"] == "system" for message in sent.get("messages", ())):
        return Fault(Kind.PARAMETER, said, parameters=("system",))
    if status in (408, 409, 425, 499) or (status >= 500 and status != 501):
        busy = status in (408, 409, 425, 499, 503, 529) or wait is not None
        return Fault(Kind.TRANSIENT if busy else Kind.CRASHED, said, wait)
    if status < 400:
        return Fault(Kind.FATAL, f"{endpoint.url} redirects elsewhere (HTTP {status}). Give the final --base-url.")
    if status == 401 or _BAD_KEY.search(whole):
        return Fault(Kind.FATAL, f"{endpoint.url} refused access ({said}). {endpoint.key_advice()}")
    if status == 413 or _TOO_LONG.search(whole):
        return Fault(Kind.ITEM, f"{TOO_LONG} ({said})")
    if _FILTERED.search(whole):
        return Fault(Kind.ITEM, f"A content filter refused the prompt ({said})")
    if status in (404, 405, 410) or _NO_MODEL.search(whole):
        return Fault(Kind.NOT_FOUND, said)
    if parameters := _named_parameters(error.get("param"), words, sent):
        return Fault(Kind.PARAMETER, said, parameters=parameters)
    if _RETIRED.search(words):
        return Fault(Kind.NOT_FOUND, said)
    if status == 403 and not in_reply:
        return Fault(Kind.FATAL, f"{endpoint.url} refused access ({said}). {endpoint.key_advice()}")
    return Fault(Kind.UNEXPLAINED, said)


def error_in(payload: dict[str, Any]) -> object:
    """Find the error of a reply, or of one of its choices."""
    choices = payload.get("choices")
    holders = [payload, *(choices if isinstance(choices, list) else ())]
    return next((each["error"] for each in holders if isinstance(each, dict) and each.get("error")), None)


def _error_object(payload: object) -> dict[str, Any]:
    if isinstance(payload, list) and payload:  # Gemini wraps its error in an array.
        payload = payload[0]
    if isinstance(payload, dict):
        payload = error_in(payload) or payload
    return payload if isinstance(payload, dict) else {"message": str(payload)}


def _named_parameters(param: object, words: str, sent: Mapping[str, object]) -> tuple[str, ...]:
    """List the optional parameters that were sent and that the error names, the first named first."""
    optional = [name for name in sent if name not in _ESSENTIAL]
    if param in optional:
        return (str(param),)
    words = words.partition("'input':")[0]  # Validation errors go on to quote the whole request.
    positions = {}
    for name in optional:
        if found := re.search(rf"(?<![\w\\/-])({name}|{_OTHER_NAMES.get(name, name)})(?![\w/-])", words, re.IGNORECASE):
            positions[name] = found.start()
    return tuple(sorted(positions, key=positions.__getitem__))


def retry_after(headers: Mapping[str, str], body: str = "") -> float | None:
    """Seconds that the server asks for: as milliseconds, as seconds, as a date, or in Gemini's error body."""
    in_body = re.search(r'"retryDelay": "([\d.]+)s"', body)
    for value, unit in (
        (headers.get("retry-after-ms"), 0.001),
        (headers.get("x-ms-retry-after-ms"), 0.001),
        (headers.get("retry-after"), 1),
        (in_body[1] if in_body else None, 1),
    ):
        with suppress(ValueError):
            if value and math.isfinite(float(value)):
                return max(0.0, float(value) * unit)
    with suppress(ValueError, OverflowError):
        if until := parsedate_tz(headers.get("retry-after", "")):
            # Measured on the server's clock where it shows one, since ours may differ.
            now = parsedate_tz(headers.get("date", ""))
            return max(0.0, mktime_tz(until) - (mktime_tz(now) if now else time.time()))
    return None
