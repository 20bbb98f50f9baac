"""Everything that decides a run's results."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kairos.agents.decoding import Decoding
from kairos.core.protocol import Protocol
from kairos.errors import unknown_name
from kairos.models.settings import ModelSettings, Runtime
from kairos.questions.settings import DataSettings
from kairos.registry import registry
from kairos.settings import MAY_CHANGE, Settings, is_marked
from kairos.storage.manifest import Manifest

PERMISSIONS = frozenset({"trust_remote_code", "run_code", "run_code_unconfined", "vllm_python", "vllm_args"})
"""The settings that let code run. They are never stored in, or taken from, a file."""
_FROM_THE_MODEL = "readout", "max_tokens", "temperature", "reasoning_model", "force_answers"


@dataclass(frozen=True)
class Plan:
    protocol_name: str
    protocol: Protocol[Any]
    model: ModelSettings
    data: DataSettings
    decoding: Decoding

    @classmethod
    def parse(cls, protocol_name: str, values: Mapping[str, object], stored: Mapping[str, object] = {}) -> "Plan":
        """Sort flat settings, named as the flags are, into their groups. `stored` are an existing run's."""
        protocol_type = registry().load("protocols", protocol_name)
        groups: list[type[Settings]] = [protocol_type.settings_type, ModelSettings, DataSettings, Decoding]
        known = {key for group in groups for key in group.model_fields}
        for key in sorted(values.keys() - known):
            raise unknown_name("setting", key, known | Runtime.model_fields.keys())
        values = {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}
        if "model" in values and _holds_model(Path(str(values["model"]))):
            values["model"] = str(Path(str(values["model"])).resolve())  # So that the run opens from any folder.
        protocol = protocol_type(protocol_type.settings_type.from_flags(values, stored))
        values = protocol.data_defaults() | values
        model, data = ModelSettings.from_flags(values, stored), DataSettings.from_flags(values, stored)
        return cls(protocol_name, protocol, model, data, Decoding.from_flags(values, stored))

    @classmethod
    def stored(cls, manifest: Manifest, *, all_parts: bool = False) -> "Plan":
        """With `all_parts`, without the last command's choice of what to evaluate, so that earlier parts count too."""
        chosen = changeable(registry().load("protocols", manifest.protocol).settings_type) if all_parts else ()
        values = {key: value for key, value in manifest.settings.items() if key not in chosen}
        plan = cls.parse(manifest.protocol, values, values)
        plan.protocol.facts = manifest.build
        return plan

    def resuming(self, stored: Mapping[str, object]) -> "Plan":
        """Take from a run's stored settings what was left to the model, whose defaults may have changed since."""
        kept = {key: stored[key] for key in _FROM_THE_MODEL if key in stored and getattr(self.decoding, key) is None}
        return replace(self, decoding=self.decoding.model_copy(update=kept))

    def flat(self) -> dict[str, object]:
        groups = self.model, self.data, self.decoding, self.protocol.settings
        return {key: value for group in groups for key, value in group.model_dump(mode="json").items()}


def changeable(group: type[Settings]) -> set[str]:
    """The fields marked `MAY_CHANGE`."""
    return {key for key, field in group.model_fields.items() if is_marked(field, MAY_CHANGE)}


def _holds_model(folder: Path) -> bool:
    """A run's folder may bear its model's name, as with `--model gpt-5 --out gpt-5`."""
    return folder.is_dir() and any((folder / name).is_file() for name in ("config.json", "adapter_config.json"))
