"""Check the built-in engine against the stock model, on a real model's weights. Nothing is timed.

    python eval/speed/stock.py --model granite3.3-2b --dtype float32 --questions 2

It compares the letters' log-probabilities, with and without an attention bias on a peer, and short greedy replies.
"""

import numpy as np
import torch
from generation import plain
from harness import finish, new_parser, open_warm, stock

from kairos.models.local.model import LocalModel
from kairos.prompts.rendering import Layout
from kairos.questions.loading import split_questions
from kairos.questions.settings import DataSettings
from kairos.records.episode import Advice
from kairos.records.requests import GenerateRequest, ScoreRequest

_BIAS = -3.0
_REPLY_TOKENS = 6
_TOLERANCES = {"float32": 2e-3}
_HALF_TOLERANCE = 0.5


def stock_logprobs(model: LocalModel, request: ScoreRequest) -> list[float]:
    """Run one whole sequence without a cache. A bias goes into a hand-made mask, so no layer may have a window."""
    job = model.encoder.branch(request.prompt, request.continuations)
    ids, mask = job.prompt.ids[: job.shared], None
    with stock(model) as network:
        if any(job.prompt.bias):
            by_key = torch.tensor(job.prompt.bias[: job.shared]).expand(len(ids), -1)
            mask = by_key.masked_fill(torch.ones_like(by_key).triu(1).bool(), -torch.inf)[None, None]
            mask = mask.to(network.device, network.dtype)
        logits = network(torch.tensor([ids], device=network.device), attention_mask=mask, logits_to_keep=1).logits
    return [float(logits[0, -1].float().log_softmax(-1)[token]) for (token,) in job.continuations]


def main() -> None:
    args = new_parser(__doc__).parse_args()
    model = open_warm(args)
    tasks = [question.task for question in split_questions(DataSettings(data=args.data, limit=args.questions)).test]
    advised = [(task, (Advice("Anna", f'It is "{task.options[0]}"', 0),)) for task in tasks]
    requests = [
        ScoreRequest(Layout("letter").prompt(task, advice, bias=(bias,)), (" A", " B"))
        for task, advice in advised
        for bias in (0.0, _BIAS)
    ]
    ours = np.array([scores.logprobs for scores in model.score(requests)])
    gap = float(abs(ours - [stock_logprobs(model, request) for request in requests]).max())
    prompts = [Layout("generate").prompt(task, advice) for task, advice in advised]
    replies = [reply.text for reply in model.generate([GenerateRequest(each, _REPLY_TOKENS, 0, 0) for each in prompts])]
    expected = [
        model.encoder.decode([token for token in ids if token not in model.stop_ids])
        for ids in plain(model, prompts, _REPLY_TOKENS, do_sample=False)
    ]
    figures = {
        "largest_logprob_gap": gap,
        "largest_shift_by_steering": float(abs(ours[::2] - ours[1::2]).max()),
        "same_replies": sum(mine == other for mine, other in zip(replies, expected, strict=True)),
    }
    close = gap <= _TOLERANCES.get(str(model.identity()["dtype"]), _HALF_TOLERANCE)
    finish(args, figures, model, agree=close and replies == expected)


if __name__ == "__main__":
    main()
