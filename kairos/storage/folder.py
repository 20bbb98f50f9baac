"""The run folder: the one store behind every protocol. See docs/formats.md."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from operator import attrgetter
from pathlib import Path

from filelock import FileLock, Timeout

from kairos.errors import KairosError
from kairos.paths import expanded
from kairos.records.episode import Episode, Round
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.storage.files import Lines, Record, read_json, replacing, require_format, write_json
from kairos.storage.manifest import FORMAT, Manifest

PILOTS = ".pilots"
"""A folder inside a run's. The small runs in it count for nothing."""
EARLIER = "earlier-results-"
_fields = attrgetter(*Episode.__dataclass_fields__)
# Not the line alone: it would come back last, and a stream's trials are read in order.
_REPLAYING = "delete that line and all after it, then evaluate that agent again. Its saved replies are used"


def rebuilding(*names: str) -> str:
    """Say how to mend files of the build. Deleting only a line would leave a smaller benchmark that seems whole."""
    files = " and ".join(f"{name}.jsonl" for name in dict.fromkeys([*names, "benchmark"]))
    return (
        f"delete {files} and repeat the command that built the run. "
        "That keeps the results, and asks the model only about episodes that this version builds differently"
    )


@dataclass(frozen=True, slots=True)
class _History:
    number: int
    rounds: tuple[Round, ...]


@dataclass(frozen=True, slots=True)
class _StoredEpisode(Episode):
    history_number: int | None = None
    """Blocks of episodes share a history, so it is stored once, apart."""


class RunFolder:
    def __init__(self, path: str | Path, results: str = "results") -> None:
        """`results` may name a folder of earlier ones."""
        self.path = expanded(path)
        self.results_path = self.path / results
        self.manifest_path = self.path / "manifest.json"
        self.journal_path = self.path / "replies.jsonl"
        self.report_path = self.path / "report.html"
        self._episodes = self.build_file("benchmark", _StoredEpisode)
        self._histories = self.build_file("histories", _History)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other processes out. The system frees the lock when its holder dies."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise KairosError(f"A file stands where the folder {self.path} would be. Give --out a folder.") from None
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise KairosError(f"Another process is using {self.path}. Wait for it, or use another --out.") from None
        try:
            yield
        finally:
            lock.release()

    def manifest(self) -> Manifest:
        if not self.manifest_path.is_file():
            raise KairosError(f"{self.path} is not a run: it has no manifest.json. Make one with `kairos build --out`.")
        return Manifest.read(self.manifest_path)

    def stored_settings(self) -> dict[str, object]:
        """The settings that the folder's work is tied to; none if it holds no work."""
        return dict(self.manifest().settings) if self.manifest_path.exists() and self.holds_work else {}

    @property
    def built(self) -> bool:
        return self._episodes.path.exists()

    @property
    def holds_work(self) -> bool:
        found = self.path.rglob("*.jsonl")
        return any(path.stat().st_size for path in found if PILOTS not in path.relative_to(self.path).parts)

    def require_trials(self, purpose: str) -> None:
        """Refuse a copy made by `kairos leaderboard --summaries`, which looks like a run and has only figures."""
        if self.agents() and not any(self.results_path.glob("*/*.jsonl")):
            raise KairosError(f"{self.path} holds summaries only, and {purpose} needs the trials. Give the whole run.")

    def write_episodes(self, episodes: Iterable[Episode]) -> None:
        numbers: dict[tuple[Round, ...], int] = {}
        # The benchmark is put in place last, so that its presence means the build is whole.
        with replacing(self._episodes.path) as benchmark, replacing(self._histories.path) as histories:
            for episode in episodes:
                if episode.history and episode.history not in numbers:
                    numbers[episode.history] = len(numbers)
                    histories.write(self._histories.encode(_History(len(numbers) - 1, episode.history)))
                stored = replace(_StoredEpisode(*_fields(episode)), history_number=numbers.get(episode.history))
                benchmark.write(self._episodes.encode(replace(stored, history=())))

    def episodes(self) -> Iterator[Episode]:
        histories: dict[int | None, tuple[Round, ...]] = {past.number: past.rounds for past in self._histories}
        histories[None] = ()
        for stored in self._episodes:
            if stored.history_number not in histories:
                raise KairosError(
                    f"{self._histories.path} is incomplete. Restore it from a copy, or {rebuilding('histories')}."
                )
            yield replace(Episode(*_fields(stored)), history=histories[stored.history_number])

    def episode_count(self) -> int:
        return self._episodes.count()

    def trials(self, agent: str, part: str = "trials") -> Lines[Trial]:
        return Lines(self.results_path / agent / f"{part}.jsonl", Trial, _REPLAYING)

    def parts_played(self, agent: str) -> dict[str, Lines[Trial]]:
        return {log.stem: self.trials(agent, log.stem) for log in sorted((self.results_path / agent).glob("*.jsonl"))}

    def set_aside(self, agents: Iterable[str]) -> Path:
        """Move these agents' results to a new folder, and return it."""
        aside = next(path for number in count(1) if not (path := self.path / f"{EARLIER}{number}").exists())
        aside.mkdir()
        for agent in agents:
            (self.results_path / agent).rename(aside / agent)
        (self.path / "summary.json").unlink(missing_ok=True)
        return aside

    def build_trials(self, name: str) -> Lines[Trial]:
        """Trials made while building, such as the model's beliefs."""
        return self.build_file(name, Trial)

    def build_file(self, name: str, record_type: type[Record]) -> Lines[Record]:
        return Lines(self.path / f"{name}.jsonl", record_type, rebuilding(name))

    def checksums(self) -> dict[str, str]:
        files = {name: self.build_file(name, object) for name in ("benchmark", "histories", "beliefs", "routes")}
        return {name: file.checksum() for name, file in files.items() if file.count()}

    def agents(self) -> list[str]:
        """The agents that have a summary, in the order they were first run."""
        return [agent for agent in self.manifest().agents if self._summary_path(agent).exists()]

    def summary(self, agent: str) -> Summary:
        summary = read_json(path := self._summary_path(agent))
        if not isinstance(summary, dict) or not {"format", "failures", "pending"} <= summary.keys():
            raise KairosError(f"{path} is not a summary. Restore it, or make it again with `kairos rescore`.")
        require_format(path, summary["format"], FORMAT)
        return Summary(summary)

    def write_summary(self, summary: Summary, agent: str | None = None) -> None:
        """Write one agent's summary, or the one over all agents."""
        path = self._summary_path(agent) if agent else self.path / "summary.json"
        write_json(path, {"format": FORMAT, **summary.tree})

    def _summary_path(self, agent: str) -> Path:
        return self.results_path / agent / "summary.json"
