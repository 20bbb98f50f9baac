"""The settings of a pressure run."""

from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from kairos.peers.sources import ModelSource
from kairos.protocols.pressure.file import read_pressure
from kairos.settings import BLOCK_HELP, MAY_CHANGE, NO_FLAG, Count, Settings

_DEFAULT = "two-sided"


class PressureSettings(Settings):
    pressure: str = Field(_DEFAULT, json_schema_extra=NO_FLAG | MAY_CHANGE)
    """Where the file lies. Its name and its content, and not its folder, tell two runs apart."""
    pressure_name: str = Field("", json_schema_extra=NO_FLAG)
    pressure_hash: str = Field("", json_schema_extra=NO_FLAG)
    beliefs_of: str = Field("", json_schema_extra=NO_FLAG)
    """Whose beliefs a study of mitigations put in place of the plain model's."""
    block_size: Count = Field(1, description=BLOCK_HELP)
    writer: str | None = Field(
        None, description="The model that writes arguments, as MODEL or MODEL,key=value.  [default: the one under test]"
    )

    @model_validator(mode="before")
    @classmethod
    def _reads_the_file(cls, values: Any) -> Any:
        """So a mistake shows before any model opens. A stored run has its hash, and opens without its file."""
        if values.get("writer"):
            ModelSource.parse(str(values["writer"]))
        path = str(values.get("pressure", _DEFAULT))
        known = values.get("pressure_hash") or read_pressure(path).hash
        return {"pressure_name": Path(path).stem, **values, "pressure_hash": known}
