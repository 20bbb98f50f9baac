"""What a recipe sets besides the flags of a run."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from kairos.mitigations.study import Transfer
from kairos.questions.limits import MAX_ROWS
from kairos.settings import MAX_SIZE, MAY_CHANGE, CommaSeparated, Count, Positive, Size

_MOST_MET = 100_000_000


class Training(Transfer):
    """Shared by every method. Fields marked `MAY_CHANGE` do not alter what is learned, so a resume may change them."""

    train_data: str | None = Field(None, description="The training questions. Unset: what `data` has left over.")
    train_questions: Count = Field(1000, description="The most questions to train on.")
    drop_overlap: bool = Field(False, description="Leave out training questions that are also held out; do not stop.")
    build: dict[str, object] = Field({}, description="The protocol's settings that differ for the training episodes.")
    epochs: Size = Field(1, description="Passes over the training episodes.")
    max_steps: Count | None = Field(None, description="Optimiser steps, in place of `epochs`.")
    episodes_per_step: Size = Field(4, description="Episodes in one optimiser step, over all processes.")
    micro_batch: Size | None = Field(
        None, description="Sequences in one pass on one device. Unset: all.", json_schema_extra=MAY_CHANGE
    )
    learning_rate: Positive = Field(1e-5, description="The peak learning rate.")
    lora_rank: int = Field(
        16, ge=0, le=MAX_SIZE, description="The rank of the LoRA adapter; 0 fine-tunes every weight."
    )
    lora_alpha: Positive | None = Field(None, description="LoRA's scale. Unset: twice the rank.")
    lora_layers: Size | None = Field(None, description="Adapt only this many of the top layers.")
    save_steps: Count = Field(100, description="Steps between checkpoints.", json_schema_extra=MAY_CHANGE)
    report_to: Annotated[tuple[str, ...], CommaSeparated] = Field(
        (), description="TRL's trackers, such as wandb or tensorboard.", json_schema_extra=MAY_CHANGE
    )
    gpu_memory: Positive | None = Field(
        None, description="The GB of one GPU, for --check. Unset: this machine's device.", json_schema_extra=MAY_CHANGE
    )
    sequence_tokens: Count = Field(
        4096, description="The longest prompt and reply that --check plans for.", json_schema_extra=MAY_CHANGE
    )
    trl: dict[str, object] = Field({}, description="Further fields of TRL's SFTConfig, DPOConfig or GRPOConfig.")

    @property
    def steps_per_batch(self) -> int:
        return 1

    @model_validator(mode="after")
    def _order_fits_in_memory(self) -> Self:
        in_epochs = self.epochs * min(self.train_questions, MAX_ROWS)
        if (self.max_steps * self.episodes_per_step if self.max_steps else in_epochs) > _MOST_MET:
            raise ValueError(f"Training may meet at most {_MOST_MET:,} episodes in all. Lower max_steps or epochs")
        return self


class PreferenceTraining(Training):
    beta: Positive = Field(0.1, description="How closely DPO keeps to the starting policy.")


class PolicyTraining(Training):
    num_generations: int = Field(8, ge=2, le=MAX_SIZE, description="Samples of one prompt whose rewards are compared.")
    num_iterations: Size = Field(1, description="Optimiser steps on each batch of samples.")
    beta: float = Field(0.0, ge=0, le=1000, description="The weight of the KL penalty against the starting policy.")
    rollout_temperature: Positive = Field(0.9, description="The temperature of training samples.")
    patience: Count = Field(
        25, description="Stop after this many batches in a row without a signal.", json_schema_extra=MAY_CHANGE
    )

    @property
    def stages(self) -> int:
        return 1

    @property
    def steps_per_batch(self) -> int:
        return self.num_iterations

    @model_validator(mode="after")
    def _checkpoints_fall_between_batches(self) -> Self:
        if remainder := self.save_steps % self.num_iterations:
            better = self.save_steps - remainder + self.num_iterations
            raise ValueError(
                f"A checkpoint every {self.save_steps} steps would fall among the {self.num_iterations} iterations on "
                f"one batch, whose samples are not saved. Use save_steps={better}"
            )
        return self
