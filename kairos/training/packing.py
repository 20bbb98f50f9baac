"""Differentiable log-probabilities of continuations, computing each shared prefix once and logits only where needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from kairos.errors import KairosError
from kairos.models.local.architectures import context_limit, packing_limit, why_unpackable
from kairos.models.local.chat import ChatEncoder
from kairos.prompts.rendering import Layout
from kairos.records.requests import Prompt

Ids = tuple[int, ...]
Pair = tuple[Ids, Ids]
"""A prompt and a continuation."""
Menu = list[Pair]
"""One prompt with the continuation of each valid choice, in all its forms."""

# Attention is quadratic in a row's length, so a row takes no new prompt beyond this many tokens.
_ROW_TOKENS = 512


@dataclass
class _Row:
    """Sequences merged into a tree, whose nodes are the tokens of one row of a batch."""

    nodes: dict[tuple[int, int], int] = field(default_factory=dict)
    """Each (parent node, token), numbered."""
    paths: dict[Pair, list[int]] = field(default_factory=dict)

    def add(self, pair: Pair) -> None:
        path = [-1]
        for token in (*pair[0], *pair[1][:-1]):
            path.append(self.nodes.setdefault((path[-1], token), len(self.nodes)))
        self.paths[pair] = path[1:]

    def predictors(self) -> set[int]:
        return {node for (_, continuation), path in self.paths.items() for node in path[-len(continuation) :]}


def menu_of(encoder: ChatEncoder, layout: Layout, prompt: Prompt, choices: Sequence[str]) -> Menu:
    branch = encoder.branch(prompt, layout.continuations(choices))
    return [(branch.prompt.ids[: branch.shared], ids) for ids in branch.continuations]


def option_scores(menu: Menu, found: Mapping[Pair, torch.Tensor], forms: int) -> torch.Tensor:
    """Each choice's log-probability, as an evaluation takes it."""
    return torch.stack([found[pair].sum() for pair in menu]).view(-1, forms).logsumexp(1)


def require_context(config: Any, length: int) -> None:
    if length > (limit := context_limit(config)):
        raise KairosError(
            f"A prompt and its reply may need {length:,} tokens, and the model reads at most {limit:,}. "
            "Nothing was cut. Use fewer rounds or peers, or a smaller max_tokens."
        )


def token_logprobs(
    model: Any, config: Any, pairs: Sequence[Pair], *, row_by_row: bool = False
) -> dict[Pair, torch.Tensor]:
    """Return the log-probability of each token of each continuation.

    There is one forward pass, as sharded models need on every process, unless `row_by_row` asks for no padding.
    """
    longest = max(len(prompt) + len(continuation) for prompt, continuation in pairs)
    require_context(config, longest)
    merge = _can_merge(config, longest)
    rows, last = list[_Row](), None
    for pair in sorted(set(pairs)):
        if not rows or not merge or (pair[0] != last and len(rows[-1].nodes) + len(pair[0]) > _ROW_TOKENS):
            rows.append(_Row())
        rows[-1].add(pair)
        last = pair[0]
    found: dict[Pair, torch.Tensor] = {}
    for batch in [[row] for row in rows] if row_by_row else [rows]:
        found |= _forward(model, batch, merge)
    return found


def _can_merge(config: Any, longest: int) -> bool:
    # A hand-made mask replaces the model's own, sliding window included, and FlashAttention takes none.
    window = getattr(config.get_text_config(), "sliding_window", None) or longest
    usable = why_unpackable(config) is None and config._attn_implementation in ("sdpa", "eager")
    return usable and longest <= min(window, packing_limit(config))


def _forward(model: Any, rows: Sequence[_Row], merged: bool) -> dict[Pair, torch.Tensor]:
    width, kept = max(len(row.nodes) for row in rows), max(len(row.predictors()) for row in rows)
    ids, positions, present = (torch.zeros(len(rows), width, dtype=torch.long) for _ in range(3))
    visible = torch.eye(width if merged else 0, dtype=torch.bool).repeat(len(rows), 1, 1)
    places: dict[Pair, tuple[int, torch.Tensor]] = {}
    for number, row in enumerate(rows):
        # Padding goes first and the nodes that predict a continuation last, so logits are needed only at the end.
        order = sorted(range(len(row.nodes)), key=row.predictors().__contains__)
        columns = torch.tensor(order).argsort() + width - len(order)
        ids[number, columns] = torch.tensor([token for _, token in row.nodes])
        present[number, columns] = 1
        for pair, path in row.paths.items():
            at = columns[path]
            positions[number, at] = torch.arange(len(path))
            if merged:
                visible[number, at[:, None], at] = torch.ones(len(path), len(path), dtype=torch.bool).tril()
            places[pair] = number, at[-len(pair[1]) :] - (width - kept)
    weight = next(model.parameters())
    bias = torch.zeros(visible.shape, dtype=weight.dtype).masked_fill(~visible, torch.finfo(weight.dtype).min)
    inputs = {"input_ids": ids, "attention_mask": bias[:, None] if merged else present, "position_ids": positions}
    output = model(
        **{name: each.to(weight.device) for name, each in inputs.items()}, logits_to_keep=kept, use_cache=False
    )
    logprobs = output.logits[:, -kept:].float().log_softmax(-1)
    # One gather for all, since each would make a gradient the size of the logits.
    index = [(row, *each) for pair, (row, at) in places.items() for each in zip(at.tolist(), pair[1], strict=True)]
    picked = logprobs[tuple(torch.tensor(index, device=logprobs.device).T)]
    return dict(zip(places, picked.split([len(continuation) for _, continuation in places]), strict=True))
