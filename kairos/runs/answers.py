"""Replies of models other than the one under test, collected once and shared between runs.

Each model has a folder whose journal is keyed on whole requests. Asking again replays it, without loading weights or
sending a request, so any run that needs the same answers reuses them, and an interrupted collection resumes.
"""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from kairos.agents.base import Agent
from kairos.agents.prompted import Solo
from kairos.agents.reader import Reader
from kairos.core.first_defaults import keep_first_precision, with_first_defaults
from kairos.core.session import Session
from kairos.models.base import Model
from kairos.models.dry import DryModel
from kairos.models.journaled import JournaledModel
from kairos.models.loading import open_model
from kairos.models.served.cache import cache_folder
from kairos.models.settings import Runtime
from kairos.models.wrapper import ModelWrapper
from kairos.progress import track
from kairos.records.episode import Episode
from kairos.records.questions import Question
from kairos.records.trial import Trial
from kairos.runs.runner import play, raise_if_pending
from kairos.runs.sources import ModelSource
from kairos.seeding import digest
from kairos.storage.files import write_json
from kairos.storage.manifest import FORMAT


@dataclass(frozen=True)
class AnswerStore:
    path: Path
    runtime: Runtime
    seed: int = 0
    dry: bool = False
    """Count the requests, send none and store nothing."""
    first_defaults: bool = False
    """The run or the pool was begun by the first release."""
    make_room: Callable[[], None] = lambda: None
    """Called before a model is opened."""

    @classmethod
    def of(cls, session: Session, path: str | Path | None = None) -> "AnswerStore":
        """The store at `path`; otherwise in the cache folder, or with `--no-cache` in the run's own."""
        default = (cache_folder() if session.runtime.cache else session.folder.path) / "answers"
        dry, first = _is_dry(session.reader.model), session.manifest.defaults is None
        return cls(
            Path(path).expanduser() if path else default,
            session.runtime,
            session.seed,
            dry,
            first,
            session.release_model,
        )

    @contextmanager
    def open(self, source: ModelSource, *, temperature: float = 0.0) -> Iterator[Reader]:
        """Yield a reader whose replies are stored. The model is closed afterwards, so only one is ever in memory."""
        self.make_room()
        with ExitStack() as stack:
            model = stack.enter_context(closing(open_model(source.settings, source.runtime(self.runtime))))
            decoding = source.decoding
            if self.first_defaults:
                keep_first_precision(model)
                decoding = with_first_defaults(decoding, model)
            if self.dry:
                model = counter = DryModel(model)
                stack.callback(lambda: print(f"{counter.name}: up to {counter.requests:,} more requests."))
            elif model.saves_replies:
                folder = stack.enter_context(self._folder(model))
                model = stack.enter_context(closing(JournaledModel(model, folder / "replies.jsonl")))
            yield Reader(model, decoding.resolve(model, temperature=temperature), self.seed)

    def collect(
        self, source: ModelSource, questions: Sequence[Question], *, agent: type[Agent] = Solo, voice: int = 0
    ) -> dict[str, Trial]:
        """Return a model's graded answer to each question, of any kind, by the question's id.

        A model that samples gives other answers under another `voice`, so that it can play several peers.
        """
        episodes = [Episode(each.id, digest("answer", voice, each.text), each) for each in questions]
        with self.open(source) as reader:
            played = play(lambda: agent(reader), episodes, run_code=self.runtime.run_code)
            trials = {trial.id: trial for trial in track(played, f"{reader.model.name} answers", len(episodes))}
        raise_if_pending(len({episode.id for episode in episodes}) - len(trials))
        return trials

    @contextmanager
    def _folder(self, model: Model) -> Iterator[Path]:
        # Two servers may give one name to different models.
        identity = {**model.identity(), "base_urls": sorted(model.environment().get("base_urls", []))}
        name = re.sub(r"[^\w.-]", "-", Path(model.name).name)[:60]
        folder = self.path / f"{name}-{digest(FORMAT, identity)[:12]}"
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print(f"Waiting for another run that is collecting answers in {folder}.", file=sys.stderr)
            lock.acquire()
        try:
            write_json(folder / "source.json", {"format": FORMAT, "model_name": model.name, "model": identity})
            yield folder
        finally:
            lock.release()


def _is_dry(model: Model) -> bool:
    return isinstance(model, DryModel) or (isinstance(model, ModelWrapper) and _is_dry(model.inner))
