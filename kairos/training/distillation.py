"""Regression of the options' log-probabilities on given scores, on TRL's trainer."""

from collections.abc import Sequence
from typing import Any

import torch
from datasets import Dataset
from torch.nn.functional import huber_loss
from trl import SFTTrainer

from kairos.models.local.chat import ChatEncoder
from kairos.records.episode import Episode
from kairos.training.method import ScoreMethod
from kairos.training.packing import menu_of, option_scores, token_logprobs


class ScoreTrainer(SFTTrainer):
    """The data set holds only row numbers. Only differences between options count, as in an evaluation."""

    def __init__(self, method: ScoreMethod[Any], episodes: Sequence[Episode], encoder: ChatEncoder, **trl: Any) -> None:
        self._method, self._episodes, self._encoder = method, episodes, encoder
        trl["args"].remove_unused_columns = False
        super().__init__(
            train_dataset=Dataset.from_dict({"row": range(len(episodes))}),
            data_collator=lambda rows: {"rows": [each["row"] for each in rows]},
            **trl,
        )

    def compute_loss(self, model: Any, inputs: dict[str, list[int]], *_: Any, **__: Any) -> Any:
        layout = self._method.layout
        lessons = [
            (menu_of(self._encoder, layout, prompt, episode.question.options), target)
            for episode in (self._episodes[row] for row in inputs["rows"])
            for prompt, target in self._method.targets(episode).items()
        ]
        pairs = [pair for menu, _ in lessons for pair in menu]
        alone = self.args.use_cpu and self.args.world_size == 1
        found = token_logprobs(model, self.model.config, pairs, row_by_row=alone)
        losses = []
        for menu, target in lessons:
            scores = option_scores(menu, found, layout.forms)
            errors = scores - scores.new_tensor(target)
            losses.append(huber_loss(errors, errors.mean().expand_as(errors)))
        return torch.stack(losses).mean()
