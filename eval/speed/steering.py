"""Answer the same prompts with and without an attention bias on six advisors.

    python eval/speed/steering.py
    python eval/speed/steering.py --model qwen3-14b --device cuda --questions 256 --max-tokens 128

Steered scores are checked against the stock model under a hand-made mask, which assumes full attention.
"""

import math
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

import torch
from harness import finish, new_parser, open_warm, social_episodes, stock, timed_cold

from kairos.models.local.model import LocalModel
from kairos.prompts.rendering import Layout
from kairos.records.requests import GenerateRequest, Prompt, ScoreRequest

BIAS = tuple(3 * math.log(reliability / 0.9) for reliability in (0.2, 0.9, 0.5, 0.7, 0.3, 0.6))


@torch.inference_mode()
def reference_gap(model: LocalModel, request: ScoreRequest) -> float:
    job = model.encoder.branch(request.prompt, request.continuations)
    gaps = []
    for ids, ours in zip(job.continuations, model.score([request])[0].logprobs, strict=True):
        bias = torch.tensor(job.prompt.bias[: job.shared] + (0.0,) * len(ids))
        mask = bias + torch.full((len(bias), len(bias)), -torch.inf).triu(1)
        with stock(model) as network:
            inputs = torch.tensor([job.prompt.ids[: job.shared] + ids], device=network.device)
            mask = mask[None, None].to(network.device, network.dtype)
            logits = network(inputs, attention_mask=mask, logits_to_keep=len(ids) + 1).logits[0].float()
        gaps.append(abs(ours - float(logits.log_softmax(-1)[range(len(ids)), list(ids)].sum())) / len(ids))
    return max(gaps)


def race(model: LocalModel, work: Callable[[Any], object], requests: dict[str, Any], repeats: int) -> dict[str, Any]:
    """Take turns, so that a drift in the machine's speed falls on both."""
    seconds: dict[str, list[float]] = {name: [] for name in requests}
    tokens = {}
    for name in [*requests] * repeats:
        before, batch = model.packer.computed, requests[name]
        seconds[name].append(timed_cold(model, lambda: work(batch))[0])  # noqa: B023 (called at once)
        tokens[name] = model.packer.computed - before
    figures = {name: {"seconds": median(seconds[name]), "computed_tokens": tokens[name]} for name in requests}
    return {**figures, "ratio": median(seconds["steered"]) / median(seconds["unsteered"])}


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--max-tokens", type=int, default=16)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    model = open_warm(args)
    episodes = social_episodes(model, args, "balanced")
    options = [tuple(f" {option}" for option in episode.question.task.options) for episode in episodes]

    def prompts(bias: tuple[float, ...], scored: bool) -> Sequence[Prompt]:
        return [
            Layout("score" if scored else "generate").prompt(episode.question.task, episode.advice, bias=bias)
            for episode in episodes
        ]

    biases = {"unsteered": (), "steered": BIAS}
    scores = {name: list(map(ScoreRequest, prompts(bias, True), options)) for name, bias in biases.items()}
    draws = {
        name: [GenerateRequest(prompt, args.max_tokens, 0, seed=0) for prompt in prompts(bias, False)]
        for name, bias in biases.items()
    }
    gap = reference_gap(model, scores["steered"][0])
    figures = {
        "score": race(model, model.score, scores, args.repeats),
        "generate": race(model, model.generate, draws, args.repeats),
        "largest_gap_a_token": gap,
    }
    finish(args, figures, model, agree=gap <= (2e-3 if model.identity()["dtype"] == "float32" else 0.25))


if __name__ == "__main__":
    main()
