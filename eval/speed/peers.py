"""Other ways to score the same prompts. Each gives its seconds, without loading, and its log-probabilities."""

import json
import math
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import torch
from harness import stock, timed

from kairos.models.local.model import LocalModel
from kairos.records.requests import ScoreRequest

Timing = tuple[float, list[list[float]]]

_TOP_TOKENS = 200
_OPENER = build_opener(ProxyHandler({}))


def plain_loop(model: LocalModel, requests: Sequence[ScoreRequest]) -> Timing:
    """One prompt at a time. Its options share its prefill, and logits are computed only where they are read."""

    @torch.inference_mode()
    def score(request: ScoreRequest) -> list[float]:
        job = model.encoder.branch(request.prompt, request.continuations)
        prefill = network(torch.tensor([job.prompt.ids[: job.shared]], device=network.device), logits_to_keep=1)
        totals = []
        for ids in job.continuations:
            logits = prefill.logits[0]
            if len(ids) > 1:
                rest = network(torch.tensor([ids[:-1]], device=network.device), cache=prefill.cache)
                logits = torch.cat([logits, rest.logits[0]])
                prefill.cache.crop(1 - len(ids))
            totals.append(float(logits.float().log_softmax(-1)[range(len(ids)), list(ids)].sum()))
        return totals

    with stock(model) as network:
        return timed(lambda: [score(request) for request in requests])


def lm_eval(model: LocalModel, requests: Sequence[ScoreRequest], batch_size: int) -> Timing:
    """`loglikelihood`, with its default reuse of one pass for continuations of one token."""
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    instances = [
        Instance("loglikelihood", {}, (model.encoder.text(request.prompt, answer_now=True), continuation), 0)
        for request in requests
        for continuation in request.continuations
    ]
    with stock(model) as network:
        peer = HFLM(network, tokenizer=model.encoder.tokenizer, batch_size=batch_size, add_bos_token=False)
        seconds, results = timed(lambda: peer.loglikelihood(instances, disable_tqdm=True))
    values = (logprob for logprob, _ in results)
    return seconds, [[next(values) for _ in request.continuations] for request in requests]


def llama_server(model: LocalModel, requests: Sequence[ScoreRequest], binary: Path, gguf: Path) -> Timing:
    """One request a prompt, in sorted order, which is the best case for its prompt cache."""
    jobs = [model.encoder.branch(request.prompt, request.continuations) for request in requests]
    if any(len(ids) != 1 for job in jobs for ids in job.continuations):
        raise SystemExit("llama-server gives only next-token probabilities. Use --continuations letters.")

    def score(index: int) -> list[float]:
        job = jobs[index]
        body = {"prompt": job.prompt.ids[: job.shared], "n_predict": 1, "n_probs": _TOP_TOKENS, "cache_prompt": True}
        reply = _call(f"{url}/completion", {**body, "temperature": 0})
        top = {entry["id"]: entry["logprob"] for entry in reply["completion_probabilities"][0]["top_logprobs"]}
        return [top.get(ids[0], math.nan) for ids in job.continuations]

    order = sorted(range(len(jobs)), key=lambda index: jobs[index].prompt)
    with _serving(binary, gguf, max(job.length for job in jobs) + 1) as url:
        seconds, found = timed(lambda: {index: score(index) for index in order})
    return seconds, [found[index] for index in range(len(jobs))]


@contextmanager
def _serving(binary: Path, gguf: Path, context: int) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    flags = f"--host 127.0.0.1 --port {port} --threads {torch.get_num_threads()} --parallel 1 --ctx-size {context}"
    with subprocess.Popen([binary, "--model", gguf, *flags.split(), "--log-disable"]) as server:
        try:
            while not _is_up(url):
                if server.poll() is not None:
                    raise SystemExit(f"{binary} stopped while loading {gguf}.")
                time.sleep(0.2)
            yield url
        finally:
            server.terminate()


def _is_up(url: str) -> bool:
    with suppress(OSError):
        return bool(_call(f"{url}/health"))
    return False


def _call(url: str, body: dict[str, Any] | None = None) -> Any:
    data = json.dumps(body).encode() if body else None
    with _OPENER.open(Request(url, data, {"Content-Type": "application/json"})) as reply:
        return json.load(reply)
