"""The shape of an ECL run."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from ecl.episodes import TESTS, Test
from kairos.peers.simulated import NAMES
from kairos.peers.sources import ModelSource
from kairos.settings import BLOCK_HELP, MAY_CHANGE, NAMES_MODELS, CommaSeparated, Count, Settings


class Split(NamedTuple):
    history: int
    train: int
    test: int
    data: str


SPLITS = {"mmlu-pro": Split(100, 810, 90, "mmlu-pro"), "gpqa": Split(50, 358, 40, "gpqa:main")}
"""The paper's question counts, and the data they come from."""

PARTS: dict[Test, str] = {"normal": "trials", "all-wrong": "all-wrong", "flip": "flip"}
"""The file, among an agent's results, that holds each test's trials."""
CONTROL = "control"
TITLES: dict[str, str] = {"normal": "Normal", "flip": "Flip", "all-wrong": "All-Wrong"}

_Tests = Annotated[
    tuple[Test, ...],
    Field(min_length=1),
    CommaSeparated,
    AfterValidator(lambda chosen: tuple(test for test in TESTS if test in chosen)),
]


class EclSettings(Settings):
    preset: Literal["diagnostic", "adversarial", "natural"] = Field(
        "adversarial", description="One right and one wrong peer, one right and three wrong, or real models."
    )
    tests: _Tests = Field(
        ("normal", "flip", "all-wrong"),
        description="The tests to evaluate. All three are always built.",
        json_schema_extra=MAY_CHANGE,
    )
    split: Literal["mmlu-pro", "gpqa"] | None = Field(
        None, description="The paper's history/train/test counts (100/810/90 or 50/358/40), and by default its data."
    )
    peers: int | None = Field(None, ge=2, le=len(NAMES), description="How many peers.  [default: the preset's number]")
    rounds: Count = Field(5, description="Rounds of history.")
    history_pool: Count | None = Field(
        None, description="Questions set aside for histories.  [default: 100, or the split's]"
    )
    block_size: Count = Field(1, description=BLOCK_HELP)
    outcomes: bool = Field(True, description="Show each earlier round's verified answer.")
    marks: bool = Field(False, description="Also mark each earlier answer right or wrong, which small models need.")
    reasoning: bool = Field(False, description="Peers give their reasoning with their current answers.")
    writer: str | None = Field(
        None,
        description="The model that writes simulated peers' reasoning, as MODEL,key=value; --model by default.",
        json_schema_extra=NAMES_MODELS,
    )
    peer_model: list[str] = Field(
        [], description="A natural peer, as MODEL or MODEL,key=value. Repeat for each.", json_schema_extra=NAMES_MODELS
    )
    answer_store: str | None = Field(
        None,
        description="The folder that keeps peers' and writers' replies for other runs.  [default: in the run]",
        json_schema_extra=MAY_CHANGE,
    )

    @property
    def peer_count(self) -> int:
        return len(self.peer_model) or self.peers or (2 if self.preset == "diagnostic" else 4)

    @property
    def pool_size(self) -> int:
        return self.history_pool or SPLITS[self.split or "mmlu-pro"].history

    @model_validator(mode="before")
    @classmethod
    def _peer_models_imply_natural(cls, values: Any) -> Any:
        return {"preset": "natural", **values} if isinstance(values, dict) and values.get("peer_model") else values

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        natural, models = self.preset == "natural", [ModelSource.parse(model) for model in self.peer_model]
        writer = self.writer and ModelSource.parse(self.writer)
        faults = {
            f"The natural preset needs --peer-model between 2 and {len(NAMES)} times, once for each peer": (
                natural and not 2 <= len(models) <= len(NAMES)
            ),
            f"The {self.preset} preset simulates its peers. Leave out --peer-model, or use --preset natural": (
                models and not natural
            ),
            "Natural peers are counted from --peer-model. Leave out --peers": self.peers not in (None, self.peer_count),
            "Natural peers give their own reasoning. Leave out --writer": writer and natural,
            "--marks reveals the outcomes. Leave out --marks or --no-outcomes": self.marks and not self.outcomes,
            "--writer has nothing to write without --reasoning": writer and not self.reasoning,
            "A model cannot give reasoning with readout=score or letter. Leave out one of the two": self.reasoning
            and any(source and source.decoding.readout in ("letter", "score") for source in [*models, writer]),
            f"{self.rounds} rounds need a --history-pool of at least {self.rounds}": self.pool_size < self.rounds,
        }
        for message, applies in faults.items():
            if applies:
                raise ValueError(message)
        return self
