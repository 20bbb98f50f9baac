"""What the speed benchmarks share: flags, the KAIROS prompts, timing and the summary."""

import argparse
import json
import os
import platform
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import torch

import kairos
from kairos.models.local.attention import TREE_ATTENTION
from kairos.models.local.model import LocalModel
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.episode import Episode
from kairos.records.requests import Message, Prompt, ScoreRequest
from kairos.storage.folder import RunFolder

Value = TypeVar("Value")

BLOCK_SIZE = 8


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="smollm2-135m")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--data", default="starter")
    parser.add_argument("--questions", type=int, default=8)
    parser.add_argument("--rapport", default="0,25,50,75,100")
    parser.add_argument("--out", type=Path, help="Write the summary to this JSON file.")
    return parser


def open_warm(args: argparse.Namespace) -> LocalModel:
    """Load the model and use it once, so that no timing includes either."""
    settings = ModelSettings.parse({"model": args.model, "dtype": args.dtype, "thinking": False}, flags=True)
    model = LocalModel(settings, Runtime.parse({"device": args.device}))
    model.score([ScoreRequest(Prompt((Message("user", "Hello"),)), ("Hello",))])
    return model


def grid_settings(args: argparse.Namespace, design: str = "full") -> dict[str, Any]:
    shape = {"design": design, "block_size": BLOCK_SIZE, "rapport": args.rapport, "mention_control": False}
    return {"data": args.data, "readout": "score", **shape}


def social_episodes(model: LocalModel, args: argparse.Namespace, design: str = "full") -> list[Episode]:
    """Build the model's own benchmark, and give the episodes in which peers speak."""
    with TemporaryDirectory() as out:
        kairos.run(out, model=model, limit=args.questions, agents=[], report=False, **grid_settings(args, design))
        return [episode for episode in RunFolder(out).episodes() if episode.advice]


def timed(work: Callable[[], Value]) -> tuple[float, Value]:
    """Time work whose result is on the host, so that a GPU has finished too."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def timed_cold(model: LocalModel, work: Callable[[], Value]) -> tuple[float, Value]:
    """Time our backend with an empty prefix cache."""
    model.packer.reset(model.packer.tree.limit)
    return timed(work)


@contextmanager
def stock(model: LocalModel) -> Iterator[Any]:
    """Lend the same weights with transformers' own attention."""
    model.network.set_attn_implementation("sdpa")
    try:
        yield model.network
    finally:
        model.network.set_attn_implementation(TREE_ATTENTION)


def finish(args: argparse.Namespace, figures: dict[str, Any], model: LocalModel, *, agree: bool) -> None:
    """Print and save the summary. Answers that disagree make the benchmark fail."""
    cpuinfo = Path("/proc/cpuinfo")
    names = [line for line in cpuinfo.read_text().splitlines() if "model name" in line] if cpuinfo.exists() else []
    summary = {
        "format": 1,
        "model": Path(args.model).name,
        "dtype": model.identity()["dtype"],
        "data": Path(args.data).name,
        "questions": args.questions,
        "processor": names[0].partition(":")[2].strip() if names else platform.processor(),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        **model.environment(),
        "load_average": os.getloadavg()[0],  # Far above `threads`, other work has spoilt the timings.
        "versions": {name: version(name) for name in ("torch", "transformers")},
        **figures,
        "answers_agree": agree,
    }
    text = json.dumps(json.loads(json.dumps(summary), parse_float=lambda value: float(f"{float(value):.4g}")), indent=2)
    print(text)
    if args.out:
        args.out.parent.mkdir(parents=True, exist_ok=True)
        args.out.write_text(text + "\n")
    if not agree:
        sys.exit("The answers disagree, so these timings compare different things.")
