"""Stands in for vLLM's server: it starts a worker process, records how it was started, and answers on its port."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.support.server import ChatServer

flags = dict(word.partition("=")[::2] for word in sys.argv[1:])
record = Path(os.environ["FAKE_VLLM_RECORD"])
worker = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
with (record / "starts.jsonl").open("a") as file:
    print(json.dumps({"flags": flags, "pids": [os.getppid(), os.getpid(), worker.pid]}), file=file)
if "--fail" in flags:
    sys.exit("ValueError: No available memory for the cache blocks.")


def script(body):
    with (record / "requests.jsonl").open("a") as file:
        file.write(json.dumps(body) + "\n")
    if len(server.requests) > int(flags.get("--die-after", 10**9)):
        os._exit(1)
    if len(server.requests) > int(flags.get("--hang-after", 10**9)):
        (record / "hanging").touch()
        time.sleep(600)


listing = [{"id": "model", "owned_by": "vllm"}]
with ChatServer(port=int(flags["--port"]), api_key=os.environ["VLLM_API_KEY"], models=listing, script=script) as server:
    time.sleep(600)
