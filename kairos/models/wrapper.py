"""The base of models that stand in front of another."""

from collections.abc import Mapping

from kairos.models.base import Capability, Model
from kairos.records.requests import Prompt


class ModelWrapper(Model):
    """Describes itself as the inner model does. Subclasses decide what happens to requests."""

    def __init__(self, inner: Model) -> None:
        self.inner = inner
        self.name = inner.name
        self.capabilities = inner.capabilities
        self.batch_size = inner.batch_size
        self.default_readout = inner.default_readout
        self.default_max_tokens = inner.default_max_tokens
        self.thinks = inner.thinks
        self.needs_trial = inner.needs_trial
        self.price = inner.price

    def identity(self) -> Mapping[str, object]:
        return self.inner.identity()

    def resume(self, identity: Mapping[str, object]) -> None:
        self.inner.resume(identity)

    def environment(self) -> Mapping[str, object]:
        return self.inner.environment()

    def seen(self) -> Mapping[str, object]:
        return self.inner.seen()

    def expect(self, seen: Mapping[str, object]) -> None:
        self.inner.expect(seen)

    def check_settings(self, given: Mapping[str, object], *, thought: bool = False) -> None:
        self.inner.check_settings(given, thought=thought)

    def applied_temperature(self, wanted: float) -> float:
        return self.inner.applied_temperature(wanted)

    def notes(self) -> list[str]:
        return self.inner.notes()

    def count_tokens(self, prompt: Prompt) -> int:
        return self.inner.count_tokens(prompt)

    def why_not(self, capability: Capability) -> str:
        return self.inner.why_not(capability)

    def unload(self) -> None:
        self.inner.unload()
