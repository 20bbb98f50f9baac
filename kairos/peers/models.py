"""Open the models other than the one under test, each behind a journal of its own.

Asking again replays the journal, without loading weights or sending a request, so an interrupted collection resumes.
"""

import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from filelock import FileLock, Timeout

from kairos.agents.reader import Reader
from kairos.errors import KairosError
from kairos.models.base import Model
from kairos.models.dry import DryModel
from kairos.models.journaled import JournaledModel
from kairos.models.loading import open_model
from kairos.models.settings import Runtime
from kairos.peers.first_defaults import keep_first_precision, with_first_defaults
from kairos.peers.sources import ModelSource
from kairos.seeding import digest
from kairos.storage.files import write_json
from kairos.storage.manifest import FORMAT


@dataclass(frozen=True)
class OtherModels:
    path: Path
    """Holds a folder for each model."""
    runtime: Runtime
    seed: int = 0
    dry: bool = False
    """Count the requests, send none and store nothing."""
    first_defaults: bool = False
    """The run or the pool was begun by the first release."""
    make_room: Callable[[], None] = lambda: None
    """Called before a model is opened."""
    usage: dict[str, dict[str, int]] = field(default_factory=dict)
    """Gains the tokens that each model spends."""
    prices: dict[str, str] = field(default_factory=dict)
    waited: Callable[[float], None] = lambda seconds: None

    @contextmanager
    def open(self, source: ModelSource, *, temperature: float = 0.0) -> Iterator[Reader]:
        """Yield a reader whose replies are stored. The model is closed afterwards, so only one need be in memory."""
        self.make_room()
        with ExitStack() as stack:
            model = stack.enter_context(closing(open_model(source.settings, source.runtime(self.runtime))))
            decoding = source.decoding
            if self.first_defaults:
                keep_first_precision(model)
                decoding = with_first_defaults(decoding, model)
            if self.dry:
                model = DryModel(model)
            if model.price is not None:
                self.prices[model.name] = model.price
            if model.saves_replies:
                model = stack.enter_context(self._journaled(model))
            yield Reader(
                model, decoding.resolve(model, temperature=temperature, check=not self.first_defaults), self.seed
            )

    @contextmanager
    def _journaled(self, model: Model) -> Iterator[Model]:
        # Two servers may give one name to different models.
        identity = {**model.identity(), "base_urls": sorted(cast(list[str], model.environment().get("base_urls", [])))}
        name = re.sub(r"[^\w.-]", "-", Path(model.name).name)[:60]
        folder = self.path / f"{name}-{digest(FORMAT, identity)[:12]}"
        with TemporaryDirectory() if self.dry else nullcontext(folder) as place:
            if self.dry and folder.exists():
                shutil.copytree(folder, place, dirs_exist_ok=True)
            with self._locked(model, Path(place), identity) as journaled:
                yield journaled

    @contextmanager
    def _locked(self, model: Model, folder: Path, identity: Mapping[str, object]) -> Iterator[Model]:
        lock = FileLock(folder / ".lock", is_singleton=True)
        if lock.is_locked:  # By this process, which would wait for itself.
            raise KairosError(f"{model.name} is already open. Give its one reader to every peer that it plays.")
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            print(f"Waiting for another run that is collecting answers in {folder}.", file=sys.stderr)
            held = lock.acquire()
        with held, closing(JournaledModel(model, folder / "replies.jsonl")) as journaled:
            write_json(folder / "source.json", {"format": FORMAT, "model_name": model.name, "model": identity})
            before = journaled.journal.usage.copy()
            try:
                yield journaled
            finally:
                spent = journaled.journal.usage - before
                self.usage[model.name] = dict(spent + Counter(self.usage.get(model.name, {})))
                self.waited(journaled.seconds)
