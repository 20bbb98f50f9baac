"""What a protocol supplies. Running, storing, resuming and the command line come from the core."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from kairos.agents.reader import Reader
from kairos.core.blocks import Block
from kairos.core.headlines import Headline, standard_headlines
from kairos.records.episode import Episode
from kairos.settings import Settings
from kairos.storage.folder import RunFolder

if TYPE_CHECKING:
    from kairos.core.session import Session

Own = TypeVar("Own", bound=Settings)
Summary = dict[str, Any]


@dataclass(frozen=True)
class Part:
    """Episodes whose trials go to `results/<agent>/<name>.jsonl`."""

    name: str
    episodes: Iterable[Episode]
    count: int


class Protocol(ABC, Generic[Own]):
    title: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    default_agents: ClassVar[tuple[str, ...]] = ("plain",)
    asks_other_models: ClassVar[bool] = True
    """Whether peers may be real models, which `--base-url` can serve while the model under test is local."""

    def __init__(self, settings: Own) -> None:
        self.settings = settings

    def data_defaults(self) -> dict[str, Any]:
        """Defaults for the shared settings, such as `limit`."""
        return {}

    def default_limit(self, scored: bool) -> int | None:
        """How many questions to score when `--limit` is not given. The score readout marks a small, local model."""
        return None

    def sampling(self) -> tuple[int, float]:
        """The default number of samples and their temperature."""
        return 1, 0.0

    def evaluation_reader(self, reader: Reader) -> Reader:
        """The reader that agents get: the build's, unless the protocol has a reason to differ."""
        return reader

    @abstractmethod
    def build(self, session: "Session") -> Iterable[Episode]:
        """Make the episodes, those that share a history next to each other."""

    def build_warnings(self, folder: RunFolder) -> list[str]:
        """What a user should know of a finished build before paying for its evaluation."""
        return []

    def parts(self, folder: RunFolder) -> list[Part]:
        return [Part("trials", folder.episodes(), folder.episode_count())]

    @abstractmethod
    def summarise(self, folder: RunFolder, agent: str) -> Summary:
        """Compute one agent's figures from the stored trials, without a model."""

    def overview(self, folder: RunFolder, summaries: dict[str, Summary]) -> Summary | None:
        """Compute the figures over all agents, for the folder's own `summary.json`."""
        return None

    @abstractmethod
    def report(self, folder: RunFolder, summaries: dict[str, Summary]) -> list[Block]:
        """Lay out the results. Charts are drawn only if the page is written."""

    def headlines(self, summary: Summary) -> list[Headline]:
        """Choose a leaderboard's columns from one agent's summary. The run's trials may be gone."""
        return standard_headlines(summary)

    def browses_trials(self, folder: RunFolder) -> bool:
        """Whether the report holds every trial. A large simulation has nothing worth reading in them."""
        return True
