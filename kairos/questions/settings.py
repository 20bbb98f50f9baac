"""Which questions a run uses."""

from typing import Literal

from pydantic import Field

from kairos.settings import Settings

AnswerFormat = Literal["auto", "letter", "index0", "index1", "text"]


class DataSettings(Settings):
    data: str = Field("starter", description="A source or mixture by name (see `kairos data list`), a file or a folder.")
    limit: int | None = Field(None, ge=1, description="How many questions are scored.")
    seed: int = Field(0, description="Decides every random choice.")
    data_root: str | None = Field(None, description="Take named sources from this folder instead of the Hub.")
    columns: str | None = Field(None, description="Your file's column names, as question=Q,options=W+X+Y,answer=Key.")
    answer_format: AnswerFormat = Field(
        "auto", description="What your file's answers are: letters, indices from 0 or from 1, or the options' text."
    )
    skip_bad_rows: bool = Field(False, description="Go on without the rows of a file that cannot be read.")
