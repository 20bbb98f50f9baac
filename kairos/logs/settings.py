"""How a log is read."""

from pydantic import Field

from kairos.questions.settings import AnswerFormat
from kairos.settings import Seed, Settings


class LogSettings(Settings):
    flag_heading = "Reading the log"

    columns: str | None = Field(
        None,
        description="The log's names, as question=Task,gold=Key,agent=Who,round=Step,reply=Text.  "
        "[default: the usual names]",
    )
    answer_format: AnswerFormat = Field(
        "auto", description="What the answers are: letters, indices from 0 or from 1, or the options' text."
    )
    skip_bad_rows: bool = Field(False, description="Go on without the rows that cannot be read.")
    seed: Seed = Field(0, description="Breaks ties in a vote.")
