"""Show progress, and stop a policy that has nothing to learn from."""

import sys
from collections.abc import Mapping, Sequence
from math import isfinite
from time import monotonic
from typing import Any

from transformers import TrainerCallback

from kairos.errors import KairosError
from kairos.training.method import Method, PolicyMethod

Log = Sequence[dict[str, Any]]
"""What TRL logs at each step, under keys of its own."""
_SECONDS_BETWEEN_LINES = 20


def reward_means(entry: Mapping[str, float | None]) -> dict[str, float]:
    named = ((key.split("/"), value) for key, value in entry.items() if value is not None)
    return {parts[1]: value for parts, value in named if parts[0] == "rewards" and parts[-1] == "mean"}


def _stalled(log: Log, patience: int) -> Log:
    """Return the last `patience` batches if none of them could teach anything."""
    batches = [entry for entry in log if "frac_reward_zero_std" in entry][-patience:]
    silent = all(entry["frac_reward_zero_std"] == 1 or entry.get("grad_norm") == 0 for entry in batches)
    return batches if silent and len(batches) == patience else []


def closing_notes(log: Log, method: Method[Any]) -> list[str]:
    """Say what was unusual in how training ended. A policy that stalled short of its rewards is an error."""
    if isinstance(method, PolicyMethod) and (batches := _stalled(log, method.settings.patience)):
        if any(value != 1 for entry in batches for value in reward_means(entry).values()):
            raise _no_signal(batches, method.layout.scored)
        return [f"Training ended at step {log[-1]['step']}: {len(batches)} batches in a row earned every reward."]
    if not any(entry.get("grad_norm", 1) for entry in log):
        return ["No step had any gradient, so the model is unchanged. Train for longer, or see docs/training.md."]
    return []


def _no_signal(batches: Log, restricted: bool) -> KairosError:
    if all(entry["completions/clipped_ratio"] > 0.9 for entry in batches):
        advice = "Nearly every reply hit the length cap. Raise max_tokens, or use readout=score."
    elif restricted:
        advice = "Raise rollout_temperature or num_generations, lower learning_rate, or start from an SFT model."
    else:
        advice = (
            "Use readout=score to sample among the options, raise rollout_temperature or num_generations, "
            "or start from an SFT model."
        )
    return KairosError(
        f"For {len(batches)} batches in a row, the rewards had no variance to learn from, so training stopped. "
        f"{advice} Those need a new --out; to go on here from the checkpoint, raise patience."
    )


class Watch(TrainerCallback):
    def __init__(self, patience: int | None) -> None:
        self._patience = patience
        self._printed = monotonic()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        state.save_steps = args.save_steps  # A resumed trainer would keep the checkpoint's.

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if "loss" not in logs:
            return
        # float16 overflows now and then by design, and skips that step.
        if not args.fp16 and not isfinite(logs["loss"] + (logs.get("grad_norm") or 0)):
            raise KairosError(f"The loss is not finite at step {state.global_step}. Lower learning_rate.")
        due = state.global_step in (1, state.max_steps) or monotonic() - self._printed > _SECONDS_BETWEEN_LINES
        if due and state.is_world_process_zero:
            shown = ", ".join(
                f"{name} {value:.2f}" for name, value in (reward_means(logs) or {"loss": logs["loss"]}).items()
            )
            print(f"Step {state.global_step} of {state.max_steps}: {shown}", file=sys.stderr, flush=True)
            self._printed = monotonic()
        between_batches = state.global_step % getattr(args, "num_iterations", 1) == 0
        if self._patience and between_batches and _stalled(state.log_history, self._patience):
            control.should_save = control.should_training_stop = True
