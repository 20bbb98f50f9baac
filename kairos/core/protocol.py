"""What a protocol declares. Running, resuming, its summary, report, leaderboard columns and command follow."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic

from typing_extensions import TypeVar

from kairos.agents.reader import Reader
from kairos.core.blocks import Block
from kairos.core.breakdown import Breakdown, Column
from kairos.metrics.measures import ACCURACY, Contrast, Sides, Statistic
from kairos.peers.live import ModelPeer
from kairos.records.episode import Episode, Exchange, Facts, Turn
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.settings import Settings
from kairos.storage.folder import RunFolder

if TYPE_CHECKING:
    from kairos.core.session import Session

Own = TypeVar("Own", bound=Settings, default=Settings)
Summaries = Mapping[str, Summary]
"""By agent."""


@dataclass(frozen=True)
class Part:
    """Episodes whose trials go to `results/<agent>/<name>.jsonl`."""

    name: str
    episodes: Iterable[Episode]
    count: int
    control: bool = False
    """A control is put once, with no further turn."""


class Protocol(ABC, Generic[Own]):
    """Its docstring is its command's help. Only `title` and `episodes` are required."""

    title: ClassVar[str]
    settings_type: ClassVar[type[Settings]] = Settings
    measures: Sequence[Statistic] = (ACCURACY,)
    contrasts: Sequence[Contrast] = ()
    by: Sequence[str] = ()
    """Factors of the episodes' conditions, at whose levels the measures are also given."""
    default_agents: ClassVar[tuple[str, ...]] = ("plain",)
    baselines: ClassVar[tuple[str, ...]] = ()
    """Agents whose trials the measures of other agents may read, as `lead` does."""
    asks_other_models: ClassVar[bool] = True
    """Whether peers may be real models, which `--base-url` can serve while the model under test is local."""
    inherits_flags: ClassVar[bool] = False
    """Whether its command takes the flags that are left out from an existing run."""
    blind_by: ClassVar[str] = ""
    """The factor at whose levels rules that only count the peers' answers are tried, to show the floor."""
    peer_settings: ClassVar[tuple[str, ...]] = ()
    """Settings that only name the peers. With any, runs are comparable when their episodes have the same content."""
    starts_from_belief: ClassVar[bool] = False
    """Whether the first answer is an episode's baseline belief, so that the agent answers only the later turns."""
    previews_by: ClassVar[str] = ""
    """The factor at each of whose levels a dry run shows a transcript."""
    default_out: ClassVar[str] = "{protocol}-{model}"

    def __init__(self, settings: Own) -> None:
        self.settings = settings
        self.facts: Facts = {}
        """What `episodes` notes about the build. The manifest keeps it."""

    @property
    def asks_model(self) -> bool:
        """False where other models do all the answering, so that the run's own says nothing about it."""
        return True

    def data_defaults(self) -> dict[str, object]:
        """Defaults for the shared settings, such as `limit`."""
        return {}

    def default_limit(self, reader: Reader) -> int | None:
        """How many questions to score when `--limit` is not given. The score readout marks a small, local model."""
        return None

    def agents_for(self, served: bool) -> tuple[str, ...]:
        return self.default_agents

    def sampling(self) -> tuple[int, float]:
        """The default number of samples and their temperature."""
        return 1, 0.0

    def evaluation_reader(self, reader: Reader) -> Reader:
        """The reader that agents get: the build's, unless the protocol has a reason to differ."""
        return reader

    @abstractmethod
    def episodes(self, session: "Session") -> Iterable[Episode]:
        """Make the episodes, those that share a history next to each other."""

    def parts(self, folder: RunFolder) -> list[Part]:
        return [Part("trials", folder.episodes(), folder.episode_count())]

    def window(self) -> int:
        """How many of a stream's latest rounds an episode has as its history."""
        return 0

    def stream_count(self) -> int:
        """How many streams, each with its own luck, every condition has."""
        return 1

    def next_turn(self, episode: Episode, transcript: Sequence[Exchange]) -> Turn | None:
        """What follows the last answer, if anything. It must depend on nothing else, since runs resume by replay."""
        return None

    def live_peers(self, session: "Session") -> Sequence[ModelPeer]:
        """The peers that a turn may name as its speakers. They are given tasks, never the gold answer."""
        return ()

    def observed(self, parts: Mapping[str, list[Trial]]) -> list[Trial]:
        """The trials that are measured, from one agent's parts and the `beliefs`. Factors and facts may be added."""
        return [trial for name, trials in parts.items() if name != "beliefs" for trial in trials]

    def is_control(self, trial: Trial) -> bool:
        """For a control that lies among the other trials, and not in a part of its own."""
        return False

    def conversations(self, folder: RunFolder) -> Iterable[tuple[str, Trial]]:
        """Where several members talk, each one's name and trial. They stand for the run in a frame and an export."""
        return ()

    def references(self, baselines: Sides) -> Sides:
        """What agents are compared with."""
        return baselines

    def breakdowns(self) -> list[Breakdown]:
        return [
            Breakdown("Headline figures", [*self.measures, *self.contrasts], in_terminal=True),
            *(Breakdown(f"By {factor}", self.measures, factor, ("by", factor)) for factor in self.by),
        ]

    def columns(self) -> list[Column]:
        return [*map(Column.of, self.measures), *(Column.of(each, ranked=False) for each in self.contrasts)]

    def complete(self, summary: Summary, sides: Sides, folder: RunFolder) -> None:
        """Add to an agent's summary whatever is not a measure, such as a `finding`."""

    def overview(self, folder: RunFolder, summaries: Summaries) -> Summary | None:
        """The figures over all agents, for the folder's own `summary.json`."""
        return None

    def verdict(self, summary: Summary) -> str:
        """Say in plain words what one agent's figures show."""
        return ""

    def warnings(self) -> list[str]:
        """What a user should know of a finished build, even before paying for its evaluation."""
        return []

    def extra_blocks(self, folder: RunFolder, summaries: Summaries) -> Iterable[Block]:
        """Charts and tables that the breakdowns do not give."""
        return ()

    def example(self, trial: Trial) -> tuple[str, str] | None:
        """A kind and a title, if the trial is worth reading. The report shows the first few of each kind."""
        return None

    def browses_trials(self) -> bool:
        """Whether the report holds every trial. A large simulation has nothing worth reading in them."""
        return not self.facts.get("simulated")
