"""What a recipe sets besides the flags of a run."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from kairos.settings import MAY_CHANGE, CommaSeparated, Settings


class Training(Settings):
    """Shared by every method. Fields marked `MAY_CHANGE` do not alter what is learned, so a resume may change them."""

    train_data: str | None = Field(None, description="The training questions. Unset: what `data` has left over.")
    train_questions: int = Field(1000, ge=1, description="The most questions to train on.")
    drop_overlap: bool = Field(False, description="Leave out training questions that are also held out; do not stop.")
    build: dict[str, object] = Field({}, description="The protocol's settings that differ for the training episodes.")
    epochs: int = Field(1, ge=1, description="Passes over the training episodes.")
    max_steps: int | None = Field(None, ge=1, description="Optimiser steps, in place of `epochs`.")
    episodes_per_step: int = Field(4, ge=1, description="Episodes in one optimiser step, over all processes.")
    micro_batch: int | None = Field(
        None, ge=1, description="Sequences in one pass on one device. Unset: all.", json_schema_extra=MAY_CHANGE
    )
    learning_rate: float = Field(1e-5, gt=0, description="The peak learning rate.")
    lora_rank: int = Field(16, ge=0, description="The rank of the LoRA adapter; 0 fine-tunes every weight.")
    lora_alpha: float | None = Field(None, gt=0, description="LoRA's scale. Unset: twice the rank.")
    lora_layers: int | None = Field(None, ge=1, description="Adapt only this many of the top layers.")
    save_steps: int = Field(100, ge=1, description="Steps between checkpoints.", json_schema_extra=MAY_CHANGE)
    report_to: Annotated[tuple[str, ...], CommaSeparated] = Field(
        (), description="TRL's trackers, such as wandb or tensorboard.", json_schema_extra=MAY_CHANGE
    )
    trl: dict[str, object] = Field({}, description="Further fields of TRL's SFTConfig or GRPOConfig.")

    @property
    def steps_per_batch(self) -> int:
        return 1


class PolicyTraining(Training):
    num_generations: int = Field(8, ge=2, description="Samples of one prompt whose rewards are compared.")
    num_iterations: int = Field(1, ge=1, description="Optimiser steps on each batch of samples.")
    beta: float = Field(0.0, ge=0, description="The weight of the KL penalty against the starting policy.")
    rollout_temperature: float = Field(0.9, gt=0, description="The temperature of training samples.")
    patience: int = Field(
        25, ge=1, description="Stop after this many batches in a row without a signal.", json_schema_extra=MAY_CHANGE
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
