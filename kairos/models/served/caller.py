"""See one call through: retry, adapt, change server, or give up in the right way."""

import random
import threading
from dataclasses import replace
from typing import Any

from kairos.errors import IncompleteError, KairosError
from kairos.models.prices import Price
from kairos.models.served.completions import Completion, read_completion
from kairos.models.served.dialect import Dialect
from kairos.models.served.faults import TOO_LONG, Fault, Kind
from kairos.models.served.servers import Server, Servers
from kairos.models.served.usage import Usage
from kairos.models.served.workers import Worker
from kairos.models.settings import Runtime
from kairos.records.requests import NO_ROOM, GenerateRequest, Message, Prompt, Reply, Status

FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS = 0.25, 30.0
LONGEST_RETRY_AFTER_SECONDS = 900.0
HEAD_START_SECONDS = 0.1
"""The first request goes alone for this long, so that a refused key or parameter is usually refused once."""
TRIES_AT_CAP, TRIES_WORDLESS = 3, 6
"""Cut replies that make a truncation, when the counts do not show that the cap was spent: with words, and without."""
LEAST_CAP = 256
CRASHES_TO_SUSPECT, TRIALS = 3, 6
"""Crashes in a row after which the request's fields are examined, and trials that show a crash to be no chance."""

CONTEXT_EXCEEDED = (
    "Some prompts were too long for the server's context or rate limit and are recorded as failed; those with a "
    "history are the longest. Enlarge that, or lower --max-tokens, --rounds or --peers, and use a new folder."
)
CAP_LOWERED = (
    "The server has no room for some prompts and the token cap, so their cap was halved to fit. "
    "To give every reply the same cap, lower --max-tokens or enlarge the server's context."
)
LOGPROBS_LOST = "The server fails on some prompts when asked for log-probabilities, so their replies have none."
PROMPTS_REFUSED = "The server refused some prompts, which are recorded as failed. replies.jsonl holds its reasons."

_HARMLESS = (Message("user", "Say OK."),)


class Caller:
    def __init__(self, servers: Servers, dialect: Dialect, runtime: Runtime, price: Price | None) -> None:
        self.servers, self.dialect, self.usage = servers, dialect, Usage(runtime, price)
        self._runtime = runtime
        self._given_up_in_a_row = 0
        self._cuts_repeat = False
        self.last_fault: Fault | None = None
        self._examining = threading.Lock()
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

    def _persist(self, worker: Worker, asked: GenerateRequest, seed: int, n: int) -> Completion:
        request, failures, crashes, trials = asked, 0, 0, 0
        cuts: list[Completion] = []
        while True:
            server = self._take_turn(worker, failures)
            body = self._body(request, seed, n)
            try:
                completion = self._send(worker, server, request, body)
            except Fault as raised:
                self.last_fault = fault = raised
            else:
                if not completion.cut or self._is_truncation([*cuts, completion], request, failures):
                    self._given_up_in_a_row, self.last_fault = 0, None
                    if "n" in body:
                        self.dialect.saw_choices(n, len(completion.replies))
                    _note_changes(completion, request, asked)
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
            crashes = crashes + 1 if fault.kind is Kind.CRASHED else 0
            spent = failures >= self._runtime.retries
            if crashes and self._runtime.retries and (spent or crashes == CRASHES_TO_SUSPECT):
                sound = self._is_sound(worker, server, request, seed + trials, n)
                if body != self._body(request, seed, n):
                    continue
                if sound and spent:
                    # The prompt is to blame only if it keeps failing right after another was answered.
                    if (trials := trials + 1) >= TRIALS:
                        if "logprobs" not in body:
                            return _unanswered("failed", fault)
                        request = replace(request, letter_logprobs=False)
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

    def _body(self, request: GenerateRequest, seed: int, n: int) -> dict[str, Any]:
        return self.dialect.body(request, seed, n, self.servers.sameness.upstream)

    def _is_sound(self, worker: Worker, server: Server, request: GenerateRequest, seed: int, n: int) -> bool:
        """Whether the server answers a harmless prompt. If an optional field is why it does not, give that field up."""
        request = _harmless(request)

        def outcome(body: dict[str, Any]) -> Kind | None:
            self._take_turn(worker, 0)
            try:
                self._send(worker, server, request, body)
            except Fault as fault:
                return fault.kind
            return None

        with self._examining:
            if self._given_up_in_a_row:  # Nothing has been answered since the server last failed this test.
                return False
            if outcome(body := self._body(request, seed, n)) is None:
                return True
            for names in ("logprobs", "top_logprobs"), ("n",), self.dialect.extensions(body):
                without = {name: value for name, value in body.items() if name not in names}
                if without != body and all(
                    outcome(without) is None and outcome(body) is Kind.CRASHED for _ in range(TRIALS)
                ):
                    self.dialect.adapt(Fault(Kind.PARAMETER, "It fails on them.", parameters=names), body)
                    break
        return False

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

    def _send(self, worker: Worker, server: Server, request: GenerateRequest, body: dict[str, Any]) -> Completion:
        if not server.listed_at:
            self.servers.identify(worker.number, server)
        prefill = request.prompt.prefill if "continue_final_message" in body else ""
        cap, n = body.get("max_tokens", body.get("max_completion_tokens")), body.get("n", 1)
        try:
            with self.usage.request():
                completion = read_completion(self.servers.connection(worker.number, server).chat(body), prefill, cap)
                completion.notes += self.usage.record(request, completion)
        except Fault as fault:
            if fault.kind is not Kind.CUT:
                raise
            completion = Completion([Reply("", "truncated")] * n, completion_tokens=request.max_tokens * n)
            self.usage.record(request, completion)
        self.servers.reached(server)
        self.servers.confirm(worker.number, server)
        try:
            self.servers.sameness.check_name(completion.replies[0].model)
        except KairosError:
            if "provider" in self._body(request, 0, 1).keys() - body.keys():
                raise Fault(Kind.TRANSIENT, "It was sent before the run had a provider to keep to.") from None
            raise
        completion.source = server.source
        if context := self.servers.silent_context(worker.number, server):
            # The count is of what was kept, and no word is shorter than a token.
            words = sum(len(message.content.split()) for message in request.prompt.messages)
            if max(completion.prompt_tokens, words) + completion.completion_tokens > context:
                error = f"The prompt and the reply exceed Ollama's context of {context:,} tokens, so it dropped text."
                completion.replies = [replace(reply, status="failed", error=error) for reply in completion.replies]
                completion.notes.append(CONTEXT_EXCEEDED)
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
                f"Check that --model is current, and that --base-url ends in {server.endpoint.provider.path}."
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
            if (wait := max(backoff, fault.wait or 0)) >= 1 or fault.kind is Kind.TIMED_OUT:
                self.servers.say(f"Waiting {wait:,.0f} s to retry {server.endpoint.url} ({fault}).")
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
            check = self._persist(worker, _harmless(request), seed, n)
            if check.source and body != self._body(request, seed, n):
                return None
            return _unanswered("failed" if check.source else "pending", fault)
        if extensions := self.dialect.extensions(body):
            self.dialect.adapt(Fault(Kind.PARAMETER, str(fault), parameters=extensions), body)
            return None
        raise KairosError(
            f"The server refuses even a trivial request for '{self.dialect.model}' ({fault}). "
            f"Check --model{', --extra-body' if self.dialect.extra else ''} and the server's log."
        )


def _harmless(request: GenerateRequest) -> GenerateRequest:
    return replace(request, prompt=Prompt(_HARMLESS, request.prompt.prefill))


def _note_changes(completion: Completion, sent: GenerateRequest, asked: GenerateRequest) -> None:
    """Say where the request that was answered differs from the one that was asked for."""
    if sent.letter_logprobs != asked.letter_logprobs:
        completion.notes.append(LOGPROBS_LOST)
    if lowered := sent.max_tokens < asked.max_tokens:
        completion.notes.append(CAP_LOWERED)
    # llama.cpp ends a reply at the end of its context. With `n`, it counts the tokens of one sample only.
    early = len(completion.replies) == 1 and completion.completion_tokens and not _billed_its_cap(completion, sent)
    if completion.cut and (lowered or early):
        completion.replies = [replace(reply, error=NO_ROOM) for reply in completion.replies]
        completion.notes.append(NO_ROOM)


def _spent_its_cap(completion: Completion, request: GenerateRequest) -> bool:
    return not completion.wordless or _billed_its_cap(completion, request)


def _billed_its_cap(completion: Completion, request: GenerateRequest) -> bool:
    return completion.completion_tokens >= 0.9 * request.max_tokens * len(completion.replies)


def _unanswered(status: Status, fault: Fault) -> Completion:
    note = CONTEXT_EXCEEDED if str(fault).startswith(TOO_LONG) else PROMPTS_REFUSED
    return Completion([Reply("", status, error=str(fault))], notes=[note] if status == "failed" else [])
