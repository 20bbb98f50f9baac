"""Which questions a run uses."""

from os import PathLike, fspath
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from kairos.settings import Count, Seed, Settings

AnswerFormat = Literal["auto", "letter", "index0", "index1", "text"]
_Location = Annotated[str, BeforeValidator(lambda value: fspath(value) if isinstance(value, PathLike) else value)]


class ReadingSettings(Settings):
    flag_heading = "Questions"

    data_root: _Location | None = Field(None, description="Take named sources from this folder instead of the Hub.")
    columns: str | None = Field(
        None,
        description="Your file's column names, as question=Q,options=W+X+Y,answer=Key.  [default: the usual names]",
    )
    answer_format: AnswerFormat = Field(
        "auto", description="What your file's answers are: letters, indices from 0 or from 1, or the options' text."
    )
    skip_bad_rows: bool = Field(False, description="Go on without the rows of a file that cannot be read.")


class _Choice(Settings):
    flag_heading = ReadingSettings.flag_heading

    data: _Location = Field("starter", description="A name from `kairos data list`, a file or a folder.")
    limit: Count | None = Field(
        None, description="How many questions are scored.  [default: all, or as many as suit the protocol]"
    )
    seed: Seed = Field(0, description="Decides every random choice.")


class DataSettings(ReadingSettings, _Choice):
    """Bases are listed last first: this order puts --data at the top of the help."""
