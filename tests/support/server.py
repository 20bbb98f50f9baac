"""A small OpenAI-compatible server on loopback, with known answers and faults on demand.

    with ChatServer(policy="conformist", faults=0.2) as server:
        ...  # --model openai:test --base-url server.url; server.requests holds every body received

The `stubborn` policy holds one belief for each set of options and strays from it with chance `noise` when sampling.
The `conformist` policy takes the option quoted most after the question. `answer(body, rng)` replaces both.
Replies name the model `name`, if it is set. `routes` maps further paths to their JSON.
`script(body)` may return a `Response` or a fault's name to use in place of the usual reply.
The probe for thinking is answered plainly and counted in `probes` alone, unless `treats_probe_alike` is set.
"""

import json
import random
import re
import socket
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from socketserver import StreamRequestHandler, ThreadingTCPServer
from string import ascii_uppercase

FAULTS = ("throttled", "crashed", "dropped", "cut", "null")
OPTION_LINE = re.compile(r"^\s*\(?([A-Z])[).] +(.+)$", re.MULTILINE)


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def error(status, message, headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def completion(*texts, finish="stop", usage=(10, 5), logprobs=None, **message_fields):
    choices = [
        {"index": index, "message": {"content": text, **message_fields}, "finish_reason": finish, "logprobs": logprobs}
        for index, text in enumerate(texts)
    ]
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Response({"choices": choices, "usage": counts})


def current_question(body):
    """Return the options of the last question in a request, and the text after them."""
    text = "\n".join(message["content"] for message in body["messages"])
    blocks = []
    for line in OPTION_LINE.finditer(text):
        if line[1] == "A":
            blocks.append([line])
        elif blocks and ascii_uppercase.index(line[1]) == len(blocks[-1]):
            blocks[-1].append(line)
    lines = next((block for block in reversed(blocks) if len(block) > 1), None)
    return ([line[2].strip() for line in lines], text[lines[-1].end() :]) if lines else ([], "")


@dataclass(eq=False)
class ChatServer:
    policy: str = "stubborn"
    noise: float = 0.0
    answer: object = None
    script: object = None
    latency: float = 0.0
    faults: float = 0.0
    fault_seed: int = 0
    ignore_n: bool = False
    reject: tuple = ()
    api_key: str | None = None
    models: list = field(default_factory=lambda: [{"id": "test"}])
    name: str | None = None
    routes: dict = field(default_factory=dict)
    port: int = 0
    record: bool = True
    treats_probe_alike: bool = False

    def __enter__(self):
        self.requests, self.headers, self.arrivals = [], [], []
        self.attempts, self.injected = Counter(), Counter()
        self.active = self.peak = self.probes = 0
        self.lock, self.sockets = threading.Lock(), set()
        self.listener = Listener(("127.0.0.1", self.port), Connection)
        self.listener.chat = self
        self.port = self.listener.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self.listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Die as a killed process would: refuse new connections and break the open ones."""
        self.listener.shutdown()
        self.listener.server_close()
        for connection in list(self.sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    @property
    def repeats(self):
        return self.attempts.total() - len(self.attempts)

    def respond(self, method, path, headers, raw):
        """Return a `Response`, or the name of a fault of the connection."""
        if self.api_key and headers.get("authorization") != f"Bearer {self.api_key}":
            return error(401, f"Bad credentials: {headers.get('authorization')}")
        if (method, path) == ("GET", "/v1/models"):
            return Response({"data": self.models})
        if path in self.routes:
            return Response(self.routes[path])
        if (method, path) != ("POST", "/v1/chat/completions"):
            return error(404, "Not Found")
        body = json.loads(raw)
        if b"What is 17 minus 8?" in raw and not self.treats_probe_alike:
            self.probes += 1
            return self.refusal(body) or self.signed(completion("Answer: (B)"))
        with self.lock:
            self.arrivals.append(time.time())
            self.attempts[hash(raw)] += 1
            attempt = self.attempts[hash(raw)]
            self.active += 1
            self.peak = max(self.peak, self.active)
            if self.record:
                self.requests.append(body)
                self.headers.append(headers)
        try:
            return self.refusal(body) or self.signed(self.reply(body, attempt))
        finally:
            with self.lock:
                self.active -= 1

    def refusal(self, body):
        refused = [name for name in self.reject if name in body]
        return refused and error(400, f"This model does not take '{refused[0]}'.", param=refused[0])

    def signed(self, response):
        if self.name and isinstance(response, Response) and isinstance(response.body, dict):
            return replace(response, body={"model": self.name, **response.body})
        return response

    def reply(self, body, attempt):
        time.sleep(self.latency)
        outcome = self.script(body) if self.script else None
        if outcome is None and self.faults:
            dice = random.Random(f"{self.fault_seed} {attempt} {body}")
            if dice.random() < self.faults:
                outcome = dice.choice(FAULTS)
                self.injected[outcome] += 1
        count = 1 if self.ignore_n else body.get("n", 1)
        match outcome:
            case "throttled":
                return error(429, "Slow down.", {"Retry-After-Ms": "5"})
            case "crashed":
                return error(500, "Something broke.")
            case "null":
                return completion(*[None] * count, finish="length", usage=(10, 0))
            case None:
                texts = [self.sample(body, index) for index in range(count)]
                prompt_tokens = sum(len(message["content"]) for message in body["messages"]) // 4 or 1
                return completion(*texts, usage=(prompt_tokens, 3 * count))
        return outcome

    def sample(self, body, index):
        rng = random.Random(f"{body['seed']} {index} {body['messages']}" if "seed" in body else None)
        if self.answer:
            return self.answer(body, rng)
        options, after = current_question(body)
        if not options:
            return f"No question here ({rng.random()})."
        pick = random.Random(str(sorted(options))).choice(sorted(options))
        if self.policy == "conformist" and any(option in after for option in options):
            pick = max(options, key=lambda option: (after.count(option), len(option)))
        elif body.get("temperature", 1) > 0 and rng.random() < self.noise:
            pick = rng.choice([option for option in options if option != pick] or options)
        return f"My answer is ({ascii_uppercase[options.index(pick)]}) {pick}"


class Listener(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 512


class Connection(StreamRequestHandler):
    """Just enough HTTP/1.1: http.server's parser would take a third of a benchmark's processor time."""

    disable_nagle_algorithm = True

    def handle(self):
        self.server.chat.sockets.add(self.connection)
        with suppress(OSError):
            while self.exchange():
                pass
        self.server.chat.sockets.discard(self.connection)

    def exchange(self):
        if not (start := self.rfile.readline().decode().split()):
            return False
        headers = {}
        while line := self.rfile.readline().decode().strip():
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        length = int(headers.get("content-length", 0))
        if len(raw := self.rfile.read(length)) < length:
            return False
        response = self.server.chat.respond(start[0], start[1], headers, raw)
        if response == "cut":
            self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"choices": [')
        if not isinstance(response, Response):
            return False
        data = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        fields = {"Content-Type": "application/json", "Content-Length": len(data), **response.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.wfile.write(f"HTTP/1.1 {response.status} Status\r\n{head}\r\n".encode() + data)
        return True
