"""Keep a run to one model, by what its servers list and by the name that its replies give."""

import json
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from kairos.errors import KairosError

VIA = " via "
"""Joins a model's name to the provider that a router chose for it."""


class Sameness:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.expect({})

    def expect(self, seen: Mapping[str, Any]) -> None:
        self.name: str = seen.get("replies_from") or ""
        self._listings = [each for each in (seen.get("served_as"), *seen.get("also_served_as", ())) if each]

    def seen(self) -> dict[str, object]:
        first, *others = self._listings or [None]
        facts = {"replies_from": self.name, "served_as": first, "also_served_as": others}
        return {key: value for key, value in facts.items() if value}

    @property
    def upstream(self) -> str:
        return self.name.partition(VIA)[2]

    def check_name(self, name: str) -> None:
        with self._lock:
            self.name = self.name or name
        if name and name != self.name:
            raise _changed(f"A reply comes from '{name}', and this run's earlier ones came from '{self.name}'")

    def check_listing(self, url: str, weights: Mapping[str, object]) -> None:
        if weights and self._listings and not any(each.items() <= weights.items() for each in self._listings):
            before, now = (json.dumps(each) for each in (self._listings[0], weights))
            raise _changed(f"{url} lists a different model or context length: {now}, and earlier in this run {before}")

    def adopt(self, listings: Iterable[Mapping[str, object]]) -> None:
        """Take these as the run's, unless it has some."""
        self._listings = self._listings or list({json.dumps(each): each for each in listings if each}.values())


def _changed(what: str) -> KairosError:
    return KairosError(
        f"{what}. The model has changed, so nothing of the new one was stored. Serve the first one again and the same "
        "command goes on, or measure the new one in a new folder (--out), without --cache."
    )
