"""`--model simulated`: a name that tells a protocol to bring its own simulated behaviour."""

from collections.abc import Sequence
from typing import Any

from kairos.errors import KairosError
from kairos.models.base import Model, OnDone, ignore
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.requests import GenerateRequest, Reply


class SimulatedModel(Model):
    """It answers nothing itself. A protocol recognises it with `is_simulated`."""

    name = "simulated"
    capabilities = frozenset({"score", "embed", "steer"})
    """What the behaviour that a protocol brings stands in for."""
    saves_replies = False

    def identity(self) -> dict[str, Any]:
        return {"name": self.name}

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        raise KairosError(f"The simulated model cannot answer a prompt. {self.why_not('score')}")

    def why_not(self, capability: str) -> str:
        return "It serves only `kairos stress` and `kairos baremem team`; give --model a real model."


def is_simulated(model: Model) -> bool:
    """By name, so that it holds through wrappers such as `--dry-run`'s."""
    return model.name == SimulatedModel.name


def open_simulated(settings: ModelSettings, runtime: Runtime) -> Model:
    if settings.model != SimulatedModel.name:
        raise KairosError(f"The simulated model takes no options, so '{settings.model}' should be 'simulated'.")
    return SimulatedModel()
