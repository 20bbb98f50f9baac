"""SFT on TRL's trainer, from token ids that are the evaluation's own."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from datasets import Dataset
from trl import SFTTrainer
from trl.chat_template_utils import get_chat_template_end_of_turn_token_id

from kairos.errors import KairosError
from kairos.models.local.chat import ChatEncoder
from kairos.records.episode import Episode
from kairos.training.method import PreferenceMethod, SupervisedMethod
from kairos.training.packing import token_logprobs

_IGNORED = -100
Example = tuple[list[int], list[list[int]]]
"""A prompt's tokens, and those of its target and of any rejected reply, each with its end."""


def tokenised(
    method: SupervisedMethod[Any],
    episodes: Sequence[Episode],
    encoder: ChatEncoder,
    limit: int,
    stop_ids: Collection[int] = (),
    thinks: bool = False,
) -> list[Example]:
    """Tokenise each example whole.

    `thinks` says that the model was seen to think, which its template may not show.
    """
    tokenizer, opening = encoder.tokenizer, method.tags[0]
    turn = get_chat_template_end_of_turn_token_id(tokenizer) if encoder.has_template else None
    # A base model may not stop at its template's end of turn. Taught that end, it would run on to the length cap.
    end: int = turn if turn is not None and turn in stop_ids else tokenizer.eos_token_id
    rows: dict[str, Example] = {}
    for episode in {episode.id: episode for episode in episodes}.values():
        prompt, target = method.example(episode)
        if (thinks or encoder.thinks) and not prompt.prefill:
            if not target.startswith(opening):
                raise KairosError(
                    "This model thinks before it answers, and bare answers would train that away. "
                    "Use --set thinking=false, or SFT with --set reasoning=true."
                )
            if encoder.text(prompt).rstrip().endswith(opening):
                target = target.removeprefix(opening).lstrip()
        rejected = [method.rejected(episode)] if isinstance(method, PreferenceMethod) else []
        branch = encoder.branch(prompt, [target, *rejected], answer_now=False)
        context, completions = branch.prompt.ids[: branch.shared], branch.continuations
        if not target.strip() or not completions[0]:
            raise KairosError(f"Question {episode.question.id} has no supervised tokens: its answer is empty. Mend it.")
        if (length := len(context) + max(map(len, completions)) + 1) > limit:
            raise KairosError(
                f"Question {episode.question.id} needs {length:,} tokens with its answer, and the limit is {limit:,}. "
                "A target is never cut. Use fewer rounds or peers, or raise trl.max_length if the recipe sets it."
            )
        rows[episode.id] = list(context), [[*completion, end] for completion in completions]
    return [rows[episode.id] for episode in episodes]


def supervised_dataset(examples: Sequence[Example]) -> Dataset:
    """The labels cover the completion and its end only."""
    return Dataset.from_list(
        [
            {"input_ids": context + completion, "labels": [_IGNORED] * len(context) + completion}
            for context, (completion,) in examples
        ]
    )


class CompletionTrainer(SFTTrainer):
    """On a CPU, TRL scores every prompt position over the whole vocabulary. This computes the same loss without."""

    def compute_loss(
        self, model: Any, inputs: dict[str, torch.Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        args = self.args
        plain = args.loss_type == "nll" and not (args.label_smoothing_factor or self.aux_loss_enabled)
        if not (args.use_cpu and args.world_size == 1 and plain and "attention_mask" in inputs):
            return super().compute_loss(model, inputs, return_outputs, num_items_in_batch)
        pairs = [
            (tuple(ids[present.bool() & (labels == _IGNORED)].tolist()), tuple(ids[labels != _IGNORED].tolist()))
            for ids, present, labels in zip(
                inputs["input_ids"], inputs["attention_mask"], inputs["labels"], strict=True
            )
        ]
        found = token_logprobs(model, self.model.config, pairs, row_by_row=True)
        logprobs = torch.cat([found[pair] for pair in pairs])
        return -logprobs.sum() / (len(logprobs) if num_items_in_batch is None else num_items_in_batch)
