"""One prompt at a time through the stock model, for architectures that cannot be packed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import GenerationConfig

from kairos.models.local.architectures import feature_layers
from kairos.models.local.sampling import Sampler, checked, choose, embedding
from kairos.models.local.tokens import Branches, Draw
from kairos.records.requests import Embedding


class PlainEngine:
    """Its methods yield what those of `TreeEngine` do."""

    def __init__(self, network: Any, stop_ids: frozenset[int], batch_tokens: int) -> None:
        self._network = network
        self._stop_ids = stop_ids
        self._batch_tokens = batch_tokens
        # `generate` fills every unset value from here, the checkpoint's repetition penalty included.
        network.generation_config = GenerationConfig(
            do_sample=False, eos_token_id=sorted(stop_ids) or None, pad_token_id=min(stop_ids, default=0)
        )

    def score(self, jobs: Sequence[Branches]) -> Iterator[list[tuple[int, tuple[float, ...]]]]:
        for index, job in enumerate(jobs):
            stem = job.prompt.ids[: job.shared]
            # Letters differ only in their last token, so one pass scores them all.
            passes = {fed: self._logprobs(stem, fed) for fed in {ids[:-1] for ids in job.continuations}}
            sums = (passes[ids[:-1]][range(len(ids)), list(ids)].sum() for ids in job.continuations)
            yield [(index, tuple(float(checked(total)) for total in sums))]

    def embed(self, jobs: Sequence[Branches]) -> Iterator[list[tuple[int, Embedding]]]:
        for index, job in enumerate(jobs):
            ends = [self._states(job.prompt.ids[: job.shared] + ids)[-1] for ids in job.continuations]
            yield [(index, embedding(self._states(job.prompt.ids), ends))]

    def generate(self, jobs: Sequence[Draw]) -> Iterator[list[tuple[int, tuple[int, ...]]]]:
        alike = defaultdict(list)
        for index, draw in enumerate(jobs):
            alike[draw.prompt.ids, draw.max_tokens].append(index)
        for (ids, max_tokens), indices in alike.items():
            height = max(1, self._batch_tokens // len(ids))
            for start in range(0, len(indices), height):
                batch = indices[start : start + height]
                written = self._decode(ids, max_tokens, [Sampler(jobs[index]) for index in batch])
                yield list(zip(batch, written, strict=True))

    def _decode(self, ids: tuple[int, ...], max_tokens: int, samplers: list[Sampler]) -> list[tuple[int, ...]]:
        def force_choice(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            chosen = self._tensor(tuple(choose(samplers, logits))).T
            return torch.full_like(logits, -torch.inf).scatter_(1, chosen.to(logits.device), 0.0)

        inputs = self._tensor(ids).repeat(len(samplers), 1)
        output = self._network.generate(
            inputs, attention_mask=torch.ones_like(inputs), max_new_tokens=max_tokens, logits_processor=[force_choice]
        )
        return [
            tuple(row[: next((at + 1 for at, token in enumerate(row) if token in self._stop_ids), len(row))])
            for row in output[:, len(ids) :].tolist()
        ]

    def _logprobs(self, stem: tuple[int, ...], fed: tuple[int, ...]) -> torch.Tensor:
        count = len(fed) + 1
        logits = self._network(input_ids=self._tensor(stem + fed), use_cache=False, logits_to_keep=count).logits
        return torch.log_softmax(logits[0, -count:].float(), dim=-1)

    def _states(self, ids: tuple[int, ...]) -> torch.Tensor:
        output = self._network(
            input_ids=self._tensor(ids), use_cache=False, logits_to_keep=1, output_hidden_states=True
        )
        layers = [output.hidden_states[layer][0] for layer in feature_layers(self._network.config)]
        return torch.stack([states.to(layers[-1]) for states in layers], dim=1)

    def _tensor(self, ids: tuple[int, ...]) -> torch.Tensor:
        return torch.tensor([ids], device=self._network.device)
