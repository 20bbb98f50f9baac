"""Who is in the team, and which strategies are compared."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field, field_validator

from baremem.settings import MemorySettings
from baremem.team.workers import parse_workers
from kairos.agents.system_prompts import BuiltUnderPrompt
from kairos.settings import MAY_CHANGE, NAMES_MODELS, CommaSeparated, Count, Settings

ROUTINGS = "baremem", "counts", "random"
Verification = Literal["none", "lead", "gold"]
Verifications = Annotated[
    tuple[Verification, ...],
    Field(min_length=1),
    CommaSeparated,
    AfterValidator(lambda given: tuple(each for each in get_args(Verification) if each in given)),
]

DEFAULT_WORKERS = "lead", "lead,search=task,top=1", "lead,search=task,top=3", "lead,search=corpus,top=3"


class RoutingSettings(Settings):
    explore: float = Field(
        1.5,
        ge=0,
        le=100,
        description="Standard deviations added to each worker's score, so that little-known workers get tried. "
        "The paper's routing is 0.",
    )


class _Team(BuiltUnderPrompt):
    worker: list[str] = Field(
        [],
        description="MODEL,search=none|task|corpus,top=3,chars=N,name=NAME, with any model options; MODEL may be "
        "'lead'. Repeat for each worker. Without any, the lead's model works under four search settings.",
        json_schema_extra=NAMES_MODELS,
    )
    subtasks: Literal["gold", "own", "lead"] = Field(
        "gold",
        description="The data set's sub-tasks with #1 filled by gold answers, or by the team's own; "
        "or the lead splits the task.",
    )
    verify: Verifications = Field(
        ("none", "lead", "gold"), description="Who checks a report. The strictest of these gives the headline."
    )
    budget: Count = Field(2, description="Calls allowed for a sub-task in the headline. Every budget is reported.")
    orders: int | None = Field(None, ge=1, le=100, description="Orders of the tasks to average over.  [default: 5]")
    features: Literal["auto", "states", "words"] = Field(
        "auto", description="What the memory reads: the lead's hidden states, or the words where it has none."
    )
    skills: Literal["by-kind", "uniform"] = Field(
        "by-kind", description="In the simulation, whether a worker's skill depends on the kind of sub-task."
    )
    store: str | None = Field(
        None,
        description="Where other models' replies are kept.  [default: in the run]",
        json_schema_extra=MAY_CHANGE,
    )

    @field_validator("worker")
    @classmethod
    def _are_workers(cls, texts: list[str]) -> list[str]:
        parse_workers(texts or DEFAULT_WORKERS)  # Before anything is stored, since a mistake may hold a secret.
        return texts


class TeamSettings(MemorySettings, RoutingSettings, _Team):
    """Bases are listed last first: this order puts --worker at the top of the help."""
