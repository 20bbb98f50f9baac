"""Score one block of the full KAIROS design, with this backend and with its peers.

    python eval/speed/scoring.py --against plain arithmetic
    python eval/speed/scoring.py --against lm-eval llama-server --llama-server BINARY --gguf FILE

Letters are the peers' best case: one pass a prompt. With option texts, lm-eval takes one pass an option.
"""

import argparse
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import peers
from arithmetic import count_work, least_seconds
from harness import finish, new_parser, open_warm, social_episodes, timed_cold

from kairos.prompts.rendering import Layout, answer_cue
from kairos.records.episode import Episode
from kairos.records.questions import LETTERS
from kairos.records.requests import ScoreRequest

_FLOAT32_TOLERANCE = 2e-3
_HALF_TOLERANCE = 0.25  # For half precision, which llama-server's key-value cache also uses.


def request_for(episode: Episode, continuations: str) -> ScoreRequest:
    task = episode.question.task
    prompt = Layout("score" if continuations == "texts" else "generate").prompt(task, episode.advice, episode.history)
    endings = task.options if continuations == "texts" else LETTERS[: len(task.options)]
    return ScoreRequest(replace(prompt, prefill=answer_cue()), tuple(f" {ending}" for ending in endings))


def compare(ours: list[tuple[float, ...]], theirs: list[list[float]], tolerance: float) -> dict[str, Any]:
    """A peer gives NaN for an option that is not among its top tokens."""
    pairs = [(np.array(mine), np.array(other)) for mine, other in zip(ours, theirs, strict=True)]
    gaps = np.concatenate([abs(mine - other) for mine, other in pairs])
    chosen = [(mine, np.nan_to_num(other, nan=-np.inf).argmax()) for mine, other in pairs]
    largest = float(np.nan_to_num(gaps).max())
    return {
        "same_answer": sum(int(mine.argmax() == choice) for mine, choice in chosen),
        "options_not_given": int(np.isnan(gaps).sum()),
        "largest_logprob_gap": largest,
        "agree": largest <= tolerance and all(mine.max() - mine[choice] <= tolerance for mine, choice in chosen),
    }


def parse() -> argparse.Namespace:
    parser = new_parser(__doc__)
    known = ["plain", "lm-eval", "llama-server", "arithmetic"]
    parser.add_argument("--against", nargs="*", choices=known, default=["plain", "arithmetic"])
    parser.add_argument("--continuations", choices=["letters", "texts"], default="letters")
    parser.add_argument("--lm-eval-batch", type=int, default=1)
    parser.add_argument("--llama-server", type=Path, help="The llama-server program.")
    parser.add_argument("--gguf", type=Path, help="The same weights, in float32, for llama-server.")
    args = parser.parse_args()
    if "lm-eval" in args.against and not find_spec("lm_eval"):
        parser.error("lm-eval is not installed: pip install lm-eval")
    if "llama-server" in args.against and not all(path and path.is_file() for path in (args.llama_server, args.gguf)):
        parser.error("llama-server needs the files --llama-server and --gguf")
    if "llama-server" in args.against and args.continuations != "letters":
        parser.error("llama-server gives only next-token probabilities: use --continuations letters")
    return args


def main() -> None:
    args = parse()
    model = open_warm(args)
    requests = [request_for(episode, args.continuations) for episode in social_episodes(model, args)]
    work = count_work([model.encoder.branch(request.prompt, request.continuations) for request in requests])
    print(f"{len(requests)} prompts: {work}", flush=True)
    before = model.packer.computed
    seconds, results = timed_cold(model, lambda: model.score(requests))
    figures: dict[str, Any] = {"continuations": args.continuations, "prompts": len(requests), **work}
    figures["ours"] = {"seconds": seconds, "computed_tokens": model.packer.computed - before}
    print(f"ours: {seconds:.1f} s", flush=True)
    if "arithmetic" in args.against:
        least = least_seconds(model.network, work)
        figures["arithmetic"] = least | {"ours_over_least": seconds / least["seconds"]}
    runners = {
        "llama-server": lambda: peers.llama_server(model, requests, args.llama_server, args.gguf),
        "plain": lambda: peers.plain_loop(model, requests),
        "lm-eval": lambda: peers.lm_eval(model, requests, args.lm_eval_batch),
    }
    chosen = [name for name in runners if name in args.against]
    for name in chosen:
        theirs, logprobs = runners[name]()
        exact = model.identity()["dtype"] == "float32" and name != "llama-server"
        agreement = compare(
            [one.logprobs for one in results], logprobs, _FLOAT32_TOLERANCE if exact else _HALF_TOLERANCE
        )
        figures[name] = {"seconds": theirs, "speedup": theirs / seconds, **agreement}
        print(f"{name}: {theirs:.1f} s, {theirs / seconds:.1f} times ours", flush=True)
    finish(args, figures, model, agree=all(figures[name]["agree"] for name in chosen))


if __name__ == "__main__":
    main()
