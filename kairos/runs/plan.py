"""Everything that decides a run's results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kairos.agents.reader import Decoding
from kairos.errors import unknown_name
from kairos.models.settings import ModelSettings, Runtime
from kairos.protocols.base import Protocol
from kairos.questions.settings import DataSettings
from kairos.registry import registry
from kairos.settings import Settings


@dataclass(frozen=True)
class Plan:
    protocol_name: str
    protocol: Protocol[Any]
    model: ModelSettings
    data: DataSettings
    decoding: Decoding

    @classmethod
    def parse(cls, protocol_name: str, values: dict[str, Any]) -> "Plan":
        """Sort flat settings, named as the flags are, into their groups."""
        protocol_type = registry().load("protocols", protocol_name)
        groups: list[type[Settings]] = [protocol_type.settings_type, ModelSettings, DataSettings, Decoding]
        known = {key for group in groups for key in group.model_fields}
        for key in sorted(values.keys() - known):
            raise unknown_name("setting", key, known | Runtime.model_fields.keys())
        values = {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}
        if "model" in values and _holds_model(Path(str(values["model"]))):
            values["model"] = str(Path(values["model"]).resolve())  # So that the run opens from any folder.
        protocol = protocol_type(_pick(protocol_type.settings_type, values))
        values = protocol.data_defaults() | values
        return cls(protocol_name, protocol, *(_pick(group, values) for group in groups[1:]))

    @classmethod
    def stored(cls, manifest: dict[str, Any]) -> "Plan":
        return cls.parse(manifest["protocol"], manifest["settings"])

    def flat(self) -> dict[str, Any]:
        groups = self.model, self.data, self.decoding, self.protocol.settings
        return {key: value for group in groups for key, value in group.model_dump(mode="json").items()}


def _holds_model(folder: Path) -> bool:
    """A run's folder may bear its model's name, as with `--model gpt-5 --out gpt-5`."""
    return folder.is_dir() and any((folder / name).is_file() for name in ("config.json", "adapter_config.json"))


def _pick(group: type[Settings], values: dict[str, Any]) -> Any:
    return group.parse({key: values[key] for key in group.model_fields if key in values}, flags=True)
