"""Sample five replies to each KAIROS prompt, with this backend and with `generate(num_return_sequences=5)`.

    python eval/speed/generation.py

The two draw different random numbers, so agreement is checked apart, untimed, on greedy replies.
"""

from collections.abc import Sequence

import torch
from harness import finish, new_parser, open_warm, social_episodes, stock, timed, timed_cold

from kairos.models.local.model import LocalModel
from kairos.prompts.rendering import Layout
from kairos.records.requests import GenerateRequest, Prompt

SAMPLES = 5
TEMPERATURE = 0.7
_CHECKED_PROMPTS = 2


def plain(model: LocalModel, prompts: Sequence[Prompt], max_tokens: int, **sampling: float) -> list[list[int]]:
    """Give each reply's tokens, including the one that stopped it."""
    replies = []
    with stock(model) as network:
        for prompt in prompts:
            ids = torch.tensor([model.encoder.encode(prompt).ids], device=network.device)
            output = network.generate(
                ids, attention_mask=torch.ones_like(ids), max_new_tokens=max_tokens, repetition_penalty=1.0, **sampling
            )
            for row in output[:, ids.shape[1] :].tolist():
                replies.append(row[: next((at + 1 for at, token in enumerate(row) if token in model.stop_ids), None)])
    return replies


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--design", choices=["balanced", "full"], default="balanced")
    parser.add_argument("--max-tokens", type=int, default=32)
    args = parser.parse_args()
    model = open_warm(args)
    episodes = social_episodes(model, args, args.design)
    prompts = [Layout("generate").prompt(one.question.task, one.advice, one.history) for one in episodes]
    requests = [
        GenerateRequest(prompt, args.max_tokens, TEMPERATURE, seed, sample)
        for seed, prompt in enumerate(prompts)
        for sample in range(SAMPLES)
    ]
    seconds, replies = timed_cold(model, lambda: model.generate(requests))
    print(f"ours: {seconds:.1f} s", flush=True)
    checked = prompts[:_CHECKED_PROMPTS]
    greedy = model.generate([GenerateRequest(prompt, args.max_tokens, 0, seed=0) for prompt in checked])
    expected = [
        model.encoder.decode([token for token in ids if token not in model.stop_ids])
        for ids in plain(model, checked, args.max_tokens, do_sample=False)
    ]
    torch.manual_seed(0)
    sampling = {"do_sample": True, "temperature": TEMPERATURE, "top_k": 0, "top_p": 1.0}
    theirs, written = timed(lambda: plain(model, prompts, args.max_tokens, num_return_sequences=SAMPLES, **sampling))
    figures = {
        "design": args.design,
        "prompts": len(prompts),
        "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
        "max_tokens": args.max_tokens,
        "ours": {"seconds": seconds, "completion_tokens": sum(reply.completion_tokens for reply in replies)},
        "plain": {"seconds": theirs, "completion_tokens": sum(map(len, written)), "speedup": theirs / seconds},
    }
    finish(args, figures, model, agree=[reply.text for reply in greedy] == expected)


if __name__ == "__main__":
    main()
