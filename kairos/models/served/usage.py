"""Watch reported token counts: for the budget, for cut prompts and for an ignored cap."""

import threading
from contextlib import AbstractContextManager

from kairos.errors import IncompleteError
from kairos.models.prices import Price, current_spending
from kairos.models.served.completions import Completion
from kairos.models.settings import Runtime
from kairos.records.requests import PROMPT_CUT, GenerateRequest

CAP_IGNORED = "The server wrote more tokens than the cap allows, so it does not honour --max-tokens."
NO_USAGE = "The server reports no token counts, so the totals are too low and the budget rests on an estimate."

_CHARACTERS_A_TOKEN = 4
_IMPLAUSIBLE_CHARACTERS_A_TOKEN = 8
_SHORTEST_CONTEXT = 500


class Usage:
    def __init__(self, runtime: Runtime, price: Price | None) -> None:
        self.budget, self.spent = runtime.max_tokens_total, 0
        self._price, self._max_cost, self.spending = price, runtime.max_cost, current_spending()
        self._lock = threading.Lock()
        self._most_tokens = 0
        self._lengths_at_most: set[int] = set()

    def check_budget(self) -> None:
        if self.budget is not None and self.spent >= self.budget:
            raise IncompleteError(
                f"Stopped at --max-tokens-total {self.budget:,}. Every reply is saved; "
                "the same command goes on, with that many tokens again."
            )

    def request(self) -> AbstractContextManager[None]:
        return self.spending.request(self._max_cost)

    def record(self, request: GenerateRequest, completion: Completion) -> list[str]:
        """Count a completion against the budget, and return the warnings that its counts call for."""
        contents = [message.content for message in request.prompt.messages]
        length, read = sum(map(len, contents)), completion.prompt_tokens
        shown = sum(len(reply.text) + len(reply.reasoning) for reply in completion.replies)
        prompt = read or length // _CHARACTERS_A_TOKEN
        written = completion.completion_tokens + (0 if read else shown // _CHARACTERS_A_TOKEN)
        if self._price:
            self.spending.add(self._price.of({"prompt_tokens": prompt, "completion_tokens": written}))
        with self._lock:
            self.spent += prompt + written
            if not read:
                return [NO_USAGE]
            at_ceiling = self._at_ceiling(read, length)
        notes = []
        plausible = max(read * _IMPLAUSIBLE_CHARACTERS_A_TOKEN, _SHORTEST_CONTEXT * _CHARACTERS_A_TOKEN)
        # Runs of spaces make few tokens, so they do not count.
        if at_ceiling or (length > plausible and len(" ".join(" ".join(contents).split())) > plausible):
            notes.append(PROMPT_CUT)
        if completion.completion_tokens > (request.max_tokens + 2) * len(completion.replies):
            notes.append(CAP_IGNORED)
        return notes

    def _at_ceiling(self, read: int, length: int) -> bool:
        """A milder cut shows as prompts of quite different lengths that all have the highest count seen."""
        if read > self._most_tokens:
            self._most_tokens, self._lengths_at_most = read, set()
        if read < max(self._most_tokens, _SHORTEST_CONTEXT):
            return False
        lengths = self._lengths_at_most
        lengths.add(length)
        return len(lengths) >= 4 and max(lengths) > 1.15 * min(lengths)
