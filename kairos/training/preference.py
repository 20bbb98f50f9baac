"""DPO on TRL's trainer, from token ids that are the evaluation's own."""

from collections.abc import Mapping, Sequence
from typing import Any

from datasets import Dataset
from trl import DPOTrainer
from trl.trainer.dpo_trainer import DataCollatorForPreference

from kairos.training.sharding import ShardedReference
from kairos.training.supervised import Example


class PreferenceTrainer(ShardedReference, DPOTrainer):
    """TRL would tokenise text in its own way, so the data set holds only row numbers, which the collator fills in."""

    def __init__(self, examples: Sequence[Example], **trl: Any) -> None:
        tokenizer = trl["processing_class"]
        pad = DataCollatorForPreference(tokenizer.pad_token_id or tokenizer.eos_token_id)

        def collate(rows: Sequence[Mapping[str, object]]) -> Any:
            found = (examples[int(str(row["row"]))] for row in rows)
            own = ({"prompt_ids": context, "chosen_ids": good, "rejected_ids": bad} for context, (good, bad) in found)
            return pad([{**row, **ids} for row, ids in zip(rows, own, strict=True)])

        blank = {"prompt": "a", "chosen": " a", "rejected": " a"}
        dataset = Dataset.from_list([{**blank, "row": row} for row in range(len(examples))])
        super().__init__(train_dataset=dataset, data_collator=collate, **trl)
