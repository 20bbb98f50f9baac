"""See one call through: retry, adapt, change server, or give up in the right way."""

import random
import threading
from dataclasses import replace

from kairos.errors import IncompleteError, KairosError
from kairos.models.served.completions import Completion, read_completion
from kairos.models.served.dialect import Dialect
from kairos.models.served.faults import TOO_LONG, Fault, Kind
from kairos.models.served.servers import Server, Servers
from kairos.models.served.usage import Usage
from kairos.models.served.workers import Worker
from kairos.models.settings import Runtime
from kairos.records.requests import GenerateRequest, Message, Prompt, Reply, Status

FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS = 0.25, 30.0
LONGEST_RETRY_AFTER_SECONDS = 900.0
HEAD_START_SECONDS = 0.1
"""The first request goes alone for this long, so that a refused key or parameter is usually refused once."""
TRIES_AT_CAP, TRIES_WORDLESS = 3, 6
"""Cut replies that make a truncation, when the counts do not show that the cap was spent: with words, and without."""
LEAST_CAP = 256

CONTEXT_EXCEEDED = (
    "Some prompts were too long for the server's context and are recorded as failed; those with a history are the "
    "longest. Enlarge its context, or lower --rounds or --peers, and use a new folder."
)
CAP_LOWERED = "The server's context is too short for some prompts and the token cap, so their cap was halved to fit."
PROMPTS_REFUSED = "The server refused some prompts, which are recorded as failed. replies.jsonl holds its reasons."

_HARMLESS = (Message("user", "Say OK."),)


class Caller:
    def __init__(self, servers: Servers, dialect: Dialect, runtime: Runtime) -> None:
        self.servers, self.dialect, self.usage = servers, dialect, Usage(runtime.max_tokens_total)
        self._runtime = runtime
        self._given_up_in_a_row = 0
        self._cuts_repeat = False
        self._first_turn, self._first_answered = threading.Lock(), threading.Event()
        self._jitter = random.Random()  # Decides only when a retry goes, never what it says.

    def call(self, worker: Worker, request: GenerateRequest, seed: int, n: int) -> Completion:
        """Ask for `n` samples. Fewer may come back."""
        if not self._first_answered.is_set() and not self._first_turn.acquire(blocking=False):
            self._first_answered.wait(HEAD_START_SECONDS)
        try:
            return self._persist(worker, request, seed, n)
        finally:
            self._first_answered.set()

    def _persist(self, worker: Worker, request: GenerateRequest, seed: int, n: int) -> Completion:
        failures, cap = 0, request.max_tokens
        cuts: list[Completion] = []
        while True:
            server = self._take_turn(worker, failures)
            body = self.dialect.body(request, seed, n)
            try:
                completion = self._send(worker, server, request, body)
            except Fault as raised:
                fault = raised
            else:
                if not completion.cut or self._is_truncation([*cuts, completion], request, failures):
                    self._given_up_in_a_row = 0
                    if "n" in body:
                        self.dialect.saw_choices(n, len(completion.replies))
                    if request.max_tokens < cap:
                        completion.notes.append(CAP_LOWERED)
                    billed = [cut for cut in cuts if _spent_its_cap(cut, request)]
                    completion.prompt_tokens += sum(cut.prompt_tokens for cut in billed)
                    completion.completion_tokens += sum(cut.completion_tokens for cut in billed)
                    return completion
                cuts.append(completion)
                fault = Fault(Kind.TRANSIENT, "The reply stopped short.")
            if str(fault).startswith(TOO_LONG) and request.max_tokens > LEAST_CAP:
                # Servers count the cap against the context, where a local model just stops at its end.
                request = replace(request, max_tokens=max(request.max_tokens // 2, LEAST_CAP))
                continue
            if fault.kind is Kind.ITEM:
                return _unanswered("failed", fault)
            if fault.kind is Kind.UNEXPLAINED:
                if refusal := self._blame(worker, request, seed, n, fault, body):
                    return refusal
            elif not self._mend(worker, server, fault, body):
                failures += 1
                if not self._wait_to_retry(worker, server, fault, failures):
                    return _unanswered("pending", fault)

    def _is_truncation(self, cuts: list[Completion], request: GenerateRequest, failures: int) -> bool:
        last = cuts[-1]
        if _billed_its_cap(last, request):
            return True  # Another try would cost as much, and would favour the replies that happen to be short.
        if not _spent_its_cap(last, request):
            return len(cuts) >= TRIES_WORDLESS
        if not last.wordless:
            # Once a server has repeated a cut reply word for word, paying for second tries is pointless.
            self._cuts_repeat |= len(cuts) > 1 and cuts[-2].replies == last.replies
            if self._cuts_repeat:
                return True
        return len(cuts) >= TRIES_AT_CAP or failures == self._runtime.retries

    def _take_turn(self, worker: Worker, failures: int) -> Server:
        while True:
            worker.sleep(0)
            self.usage.check_budget()
            server = self.servers.choose(worker.number, failures)
            if not (delay := self.servers.delay(server)):
                return server
            worker.sleep(delay)

    def _send(self, worker: Worker, server: Server, request: GenerateRequest, body: dict[str, object]) -> Completion:
        if not server.identified:
            self.servers.identify(worker.number, server)
        prefill = request.prompt.prefill if "continue_final_message" in body else ""
        completion = read_completion(self.servers.connection(worker.number, server).chat(body), prefill)
        self.servers.reached(server)
        completion.source = server.source
        completion.notes += self.usage.record(request, completion)
        return completion

    def _mend(self, worker: Worker, server: Server, fault: Fault, body: dict[str, object]) -> bool:
        """Deal with a fault that is not the request's bad luck, and so uses up no retry."""
        if fault.kind is Kind.UNREACHABLE:
            self.servers.unreachable(server, fault)
            if all(other.unreachable_since for other in self.servers.all):
                worker.sleep(2 * FIRST_BACKOFF_SECONDS)
            return True
        self.servers.reached(server)
        if fault.kind is Kind.PARAMETER:
            self.dialect.adapt(fault, body)
            return True
        if fault.kind is Kind.NOT_FOUND:
            listed = f" It lists: {', '.join(server.listed[:20])}." if server.listed else ""
            raise KairosError(
                f"{server.endpoint.url} does not serve '{self.dialect.model}' ({fault}).{listed} "
                f"Check --model, and that --base-url ends in {server.endpoint.provider.path}."
            )
        if fault.kind is Kind.FATAL:
            raise KairosError(str(fault))
        return False

    def _wait_to_retry(self, worker: Worker, server: Server, fault: Fault, failures: int) -> bool:
        backoff = min(FIRST_BACKOFF_SECONDS * 2 ** min(failures - 1, 16), LONGEST_BACKOFF_SECONDS)
        backoff *= self._jitter.uniform(0.5, 1)
        if (fault.wait or 0) > LONGEST_RETRY_AFTER_SECONDS:
            raise IncompleteError(
                f"{server.endpoint.url} asks for a wait of {(fault.wait or 0) / 60:,.0f} minutes ({fault}). "
                "Every reply is saved; rerun after that."
            )
        if fault.kind is Kind.TIMED_OUT:
            self.servers.rest(server, self._runtime.timeout)
        if fault.kind is Kind.THROTTLED or fault.wait is not None:
            self.servers.pause(server, backoff if fault.wait is None else fault.wait)
        if failures <= self._runtime.retries:
            worker.sleep(backoff)
            return True
        self._given_up_in_a_row += 1
        if self._given_up_in_a_row >= max(32, 2 * self._runtime.concurrency):
            self._given_up_in_a_row = 0
            raise IncompleteError(
                f"Every request to {server.endpoint.url} is failing ({fault}). Every reply is saved; rerun later."
            )
        return False

    def _blame(
        self, worker: Worker, request: GenerateRequest, seed: int, n: int, fault: Fault, body: dict[str, object]
    ) -> Completion | None:
        """Tell a bad prompt from a bad run by sending a harmless one in its place. None means try again."""
        if request.prompt.messages is not _HARMLESS:
            check = self._persist(worker, replace(request, prompt=Prompt(_HARMLESS, request.prompt.prefill)), seed, n)
            if check.source and body != self.dialect.body(request, seed, n):
                return None
            return _unanswered("failed" if check.source else "pending", fault)
        if extensions := self.dialect.extensions(body):
            self.dialect.adapt(Fault(Kind.PARAMETER, str(fault), parameters=extensions), body)
            return None
        raise KairosError(
            f"The server refuses even a trivial request for '{self.dialect.model}' ({fault}). "
            "Check --model and the server's log."
        )


def _spent_its_cap(completion: Completion, request: GenerateRequest) -> bool:
    return not completion.wordless or _billed_its_cap(completion, request)


def _billed_its_cap(completion: Completion, request: GenerateRequest) -> bool:
    return completion.completion_tokens >= 0.9 * request.max_tokens * len(completion.replies)


def _unanswered(status: Status, fault: Fault) -> Completion:
    note = CONTEXT_EXCEEDED if str(fault).startswith(TOO_LONG) else PROMPTS_REFUSED
    return Completion([Reply("", status, error=str(fault))], notes=[note] if status == "failed" else [])
