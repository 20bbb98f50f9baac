"""What a served model charges, and the money that one command has spent."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from kairos.errors import IncompleteError

_MILLION = 10**6
_MARGIN = 2
"""Requests go side by side only while the cap would hold if each cost this many times the dearest so far."""
_PRICE = re.compile(r"\s*\$?(\d{0,6}\.?\d{1,9})\s*/\s*\$?(\d{0,6}\.?\d{1,9})\s*")


class Price(NamedTuple):
    """Dollars for a million tokens."""

    prompt: float
    reply: float

    @classmethod
    def parse(cls, text: str) -> "Price":
        if not (match := _PRICE.fullmatch(text)):
            raise ValueError("give the dollars for a million prompt tokens and a million reply tokens, as in 0.25/2")
        return cls(float(match[1]), float(match[2]))

    @classmethod
    def listed(cls, model: str, url: str) -> "Price | None":
        """From the list that genai-prices ships. Nothing is downloaded."""
        from genai_prices import Usage, calc_price

        tokens = 1000  # Some models charge more for very long prompts.
        try:
            found = calc_price(Usage(input_tokens=tokens, output_tokens=tokens), model, provider_api_url=url)
        except LookupError:
            return None
        return cls(float(found.input_price * _MILLION / tokens), float(found.output_price * _MILLION / tokens))

    def of(self, usage: Mapping[str, float]) -> float:
        return (self.prompt * usage.get("prompt_tokens", 0) + self.reply * usage.get("completion_tokens", 0)) / _MILLION

    def __str__(self) -> str:
        return "/".join(f"{rate:.9f}".rstrip("0").rstrip(".") for rate in self)


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 or not amount else f"${max(amount, 0.0001):.4f}"


class Spending:
    def __init__(self) -> None:
        self.total = self._dearest = 0.0
        self._under_way = self._answered = 0
        self._changed = threading.Condition()

    def begin_batch(self) -> None:
        """Its prompts may be of another kind, and far dearer than any so far."""
        with self._changed:
            self._answered = 0

    @contextmanager
    def request(self, cap: float | None) -> Iterator[None]:
        """Refuse a request that would pass the cap, were it as dear as the dearest so far."""
        with self._changed:
            self._changed.wait_for(lambda: cap is None or not self._under_way or self._has_room_for_another(cap))
            if cap is not None and self.total + self._dearest > cap:
                raise IncompleteError(
                    f"Stopped at --max-cost {cap:g}. Every reply is saved; "
                    "the same command goes on, with that much money again."
                )
            self._under_way += 1
        try:
            yield
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def add(self, cost: float) -> None:
        with self._changed:
            self.total, self._dearest = self.total + cost, max(self._dearest, cost)
            self._answered += 1

    def _has_room_for_another(self, cap: float) -> bool:
        # Few replies say little about the next, so no more are under way than have come back.
        return self._under_way < self._answered and self.total + (self._under_way + 1) * _MARGIN * self._dearest <= cap


_shared: ContextVar[Spending | None] = ContextVar("spending", default=None)


def current_spending() -> Spending:
    return _shared.get() or Spending()


@contextmanager
def one_budget() -> Iterator[None]:
    """The models that are opened inside count against `--max-cost` together."""
    token = _shared.set(Spending())
    try:
        yield
    finally:
        _shared.reset(token)
