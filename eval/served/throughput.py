"""Time `kairos run` against a server with a fixed latency: start-up, requests a second, and growth with size.

    python eval/served/throughput.py --out eval/results/speed/served.json

Each size is a fresh process, run folder and reply cache. The rate is counted at the server, from the first request's
arrival to the last reply, so it includes everything that the run does between batches.
"""

import argparse
import json
import os
import platform
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[2]
POLL_SECONDS = 0.02

Traffic = Callable[[], tuple[int, float, float]]
"""Returns how many requests came, and when the first and the last did."""


@contextmanager
def own_server(latency: float) -> Iterator[tuple[str, Traffic]]:
    sys.path.insert(0, str(ROOT))
    from tests.support.server import ChatServer

    with ChatServer(noise=0.3, latency=latency, record=False) as server:
        yield server.url, lambda: (len(server.arrivals), server.arrivals[0], server.arrivals[-1])


@contextmanager
def other_server(command: str, latency: float) -> Iterator[tuple[str, Traffic]]:
    """Start a server that prints its base URL and counts chat requests under `requests` at /stats."""
    with subprocess.Popen([*shlex.split(command), "--latency", str(latency)], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        url = process.stdout.readline().decode().strip()
        changes: list[tuple[int, float]] = [(0, 0.0)]
        stop, opener = Event(), build_opener(ProxyHandler({}))

        def watch() -> None:
            # Polling costs processor time that the run needs, so it is brisk only until the first request.
            while not stop.wait(POLL_SECONDS * (1 if len(changes) == 1 else 5)):
                with opener.open(url.removesuffix("/v1") + "/stats") as reply:
                    count = json.load(reply)["requests"]
                if count != changes[-1][0]:
                    changes.append((count, time.time()))

        watcher = Thread(target=watch)
        watcher.start()
        try:
            yield url, lambda: (changes[-1][0], changes[1][1], changes[-1][1])
        finally:
            stop.set()
            watcher.join()
            process.terminate()


def write_questions(path: Path, count: int) -> None:
    with path.open("w") as file:
        for number in range(count):
            a, b = 1000 + number, 17 + number % 89
            row = {
                "question": f"A depot holds {a} crates and takes in {b} more. How many crates does it hold then?",
                "options": [f"{a + b + error} crates" for error in (0, 1, -1, 10)],
                "answer": f"{a + b} crates",
            }
            file.write(json.dumps(row) + "\n")


def measure(questions: int, args: argparse.Namespace) -> dict[str, Any]:
    server = other_server(args.server, args.latency) if args.server else own_server(args.latency)
    with TemporaryDirectory() as scratch, server as (url, traffic):
        data = Path(scratch, "questions.jsonl")
        write_questions(data, questions + 100)  # Some are set aside for histories.
        flags = ["--model", "openai:test", "--base-url", url, "--concurrency", args.concurrency]
        flags += ["--data", data, "--limit", questions, "--no-mention-control", "--out", Path(scratch, "run")]
        with Path(scratch, "log").open("w+") as log:
            launched = time.time()
            process = subprocess.Popen(
                [sys.executable, "-m", "kairos", "run", *map(str, flags)],
                env={**os.environ, "KAIROS_CACHE_DIR": str(Path(scratch, "cache"))},
                stdout=log,
                stderr=log,
            )
            _, status, resources = os.wait4(process.pid, 0)
            ended = time.time()
            if status:
                log.seek(0)
                sys.exit(f"kairos run failed:\n{log.read()}")
        requests, first, last = traffic()
    return {
        "questions": questions,
        "requests": requests,
        "first_request_seconds": round(first - launched, 2),
        "requests_per_second": round(requests / (last + args.latency - first), 1),
        "total_seconds": round(ended - launched, 1),
        "processor_seconds": round(resources.ru_utime + resources.ru_stime, 1),
        "peak_megabytes": round(resources.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--questions", type=int, nargs="+", default=[1000, 3000, 30000], help="each makes 3 requests")
    parser.add_argument("--latency", type=float, default=0.2)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--server", help="a command to start in place of tests/support/server.py; see other_server")
    parser.add_argument("--out", type=Path, help="write the figures as JSON")
    args = parser.parse_args()
    runs = []
    for questions in args.questions:
        runs.append(measure(questions, args))
        print(", ".join(f"{name.replace('_', ' ')} {value:,}" for name, value in runs[-1].items()), flush=True)
    if args.out:
        setting = {"latency": args.latency, "concurrency": args.concurrency, "own_server": not args.server}
        machine = {"cores": os.cpu_count(), "python": platform.python_version()}
        args.out.write_text(json.dumps({"format": 1, **setting, **machine, "runs": runs}, indent=2) + "\n")


if __name__ == "__main__":
    main()
