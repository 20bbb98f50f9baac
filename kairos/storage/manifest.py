"""What a run records about itself in `manifest.json`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from kairos.errors import KairosError
from kairos.records.episode import Facts
from kairos.storage.files import read_json, require_format, write_json

FORMAT = 1

_TELLING = "provider", "served_as", "devices"


class DataRecord(BaseModel):
    """The run's questions. Everything is unset until they are chosen, and a simulation has no hash."""

    model_config = ConfigDict(defer_build=True)

    name: str | None = None
    digest: str | None = None
    questions: int | None = None
    private: bool | None = None
    split: Facts | None = None
    """The arguments with which the protocol divided the questions."""
    trained_on: int | None = None
    """How many of them the model was trained on."""


class AgentVersion(BaseModel):
    """What an agent's trials rest on, besides its options."""

    model_config = ConfigDict(defer_build=True)

    system_prompt: str | None = None
    code: str | None = None
    """A hash, for an agent that is not built in."""
    files: dict[str, str] = {}
    """The hash of each file that it reads, by its path from the agent's own."""


class Manifest(BaseModel):
    model_config = ConfigDict(defer_build=True, protected_namespaces=())

    format: int = FORMAT
    defaults: int | None = None
    """Which release's defaults other models take; see `kairos.peers.first_defaults`."""
    protocol: str
    created: str
    settings: dict[str, object]
    model_name: str
    model: dict[str, object]
    """The model's identity."""
    libraries: dict[str, str]
    environment: dict[str, Any] = {}
    data: DataRecord = DataRecord()
    build: Facts = {}
    """The protocol's own facts about its build."""
    checksums: dict[str, str] | None = None
    """Of the files that the build wrote. The first release recorded none."""
    agents: dict[str, dict[str, object]] = {}
    """Each agent's options, in the order in which the agents were first run."""
    versions: dict[str, AgentVersion] = {}
    notes: list[str] = []
    runtime: dict[str, object] = {}
    usage: dict[str, int] = {}
    other_usage: dict[str, dict[str, int]] = {}
    """The tokens of each peer, writer or worker, by its model's name."""
    prices: dict[str, str] = {}
    """Of each served model, as `--price` takes it; empty where none is known."""
    seconds: float = 0.0
    """Spent waiting for models."""

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = read_json(path)
        if not isinstance(stored, dict) or not {"format", "protocol", "settings"} <= stored.keys():
            raise KairosError(f"{path} was not written by this suite. Use another folder.")
        require_format(path.parent, stored["format"], FORMAT)
        try:
            manifest = cls.model_validate(stored)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise KairosError(f"{path} is damaged: '{key}' is missing or wrong. Restore it from a copy.") from None
        # A run stored without these settings forced no answer, and knew of thinking only what it was told.
        manifest.settings.setdefault("force_answers", False)
        manifest.settings.setdefault("reasoning_model", bool(manifest.model.get("thinking")))
        if manifest.defaults is None and manifest.model == {"name": "simulated"}:
            manifest.settings["readout"] = "score"  # What it used, whatever it recorded.
        return manifest

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump(exclude_none=True))

    def add_notes(self, *notes: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *notes]))

    def record_environment(self, now: Mapping[str, object]) -> None:
        """Keep the latest environment, and note the changes that can move a figure."""
        before = self.environment
        for key in _TELLING:
            if before.get(key) and now.get(key) and before[key] != now[key]:
                self.add_notes(f"The run's {key.replace('_', ' ')} changed from {before[key]} to {now[key]}.")
        before.update({key: value for key, value in now.items() if value or key not in before})
