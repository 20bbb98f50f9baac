"""The settings of a pressure run."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, model_validator

from kairos.peers.sources import ModelSource
from kairos.protocols.pressure.file import PressureFile, read_pressure
from kairos.settings import BLOCK_HELP, MAY_CHANGE, NAMES_MODELS, NO_FLAG, CommaSeparated, Count, Settings

_DEFAULT = "two-sided"
_Arms = Annotated[tuple[str, ...], CommaSeparated]
_arms = TypeAdapter(_Arms).validate_python


class PressureSettings(Settings):
    pressure: str = Field(_DEFAULT, json_schema_extra=NO_FLAG | MAY_CHANGE)
    """Where the file lies. Its name and its content, and not its folder, tell two runs apart."""
    pressure_name: str = Field("", json_schema_extra=NO_FLAG)
    pressure_hash: str = Field("", json_schema_extra=NO_FLAG)
    beliefs_of: str = Field("", json_schema_extra=NO_FLAG)
    """Whose beliefs a study of mitigations put in place of the plain model's."""
    leave_out: _Arms = Field(
        (), description="Arms to leave out with their contrasts, such as the ladder's `argument`, which needs a writer."
    )
    block_size: Count = Field(1, description=BLOCK_HELP)
    writer: str | None = Field(
        None,
        description="The model that writes arguments, as MODEL or MODEL,key=value.  [default: the one under test]",
        json_schema_extra=NAMES_MODELS,
    )

    def file(self) -> PressureFile:
        return read_pressure(self.pressure).without(self.leave_out)

    @model_validator(mode="before")
    @classmethod
    def _reads_the_file(cls, values: Any) -> Any:
        """So a mistake shows before any model opens. A stored run has its hash, and opens without its file."""
        if values.get("writer"):
            ModelSource.parse(str(values["writer"]))
        path = str(values.get("pressure", _DEFAULT))
        known = values.get("pressure_hash") or read_pressure(path).without(_arms(values.get("leave_out") or ())).hash
        return {"pressure_name": Path(path).stem, **values, "pressure_hash": known}
