"""An open run: its folder locked, its manifest checked, and its model's replies being saved."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kairos.agents.decoding import Decoding
from kairos.agents.reader import Reader
from kairos.answers.grading import require_code_permission
from kairos.core.plan import PERMISSIONS, Plan
from kairos.core.preflight import announce, require_letter_mass
from kairos.core.resuming import open_manifest, refuse_changes
from kairos.models.base import Model
from kairos.models.dry import DryModel
from kairos.models.journaled import JournaledModel
from kairos.models.served.cache import cache_folder
from kairos.models.settings import Runtime
from kairos.paths import expanded
from kairos.peers.models import OtherModels
from kairos.peers.sources import ModelSource
from kairos.questions.loading import Dataset, Splits, preload, split_questions
from kairos.questions.provenance import trained_on
from kairos.records.episode import Episode
from kairos.storage.folder import RunFolder
from kairos.storage.integrity import require_whole_build, set_aside_other_results
from kairos.storage.manifest import DataRecord, Manifest


@dataclass
class Session:
    folder: RunFolder
    plan: Plan
    runtime: Runtime
    reader: Reader
    manifest: Manifest
    """Saved when the session closes."""
    exit_stack: ExitStack
    asked: Decoding = field(default_factory=Decoding, kw_only=True)
    """The decoding as it was given, before the model filled in the rest."""
    dry: bool = field(default=False, kw_only=True)
    dataset: Dataset | None = field(default=None, kw_only=True)
    """The questions, where they were read before the session opened."""
    probed: Model | None = field(default=None, kw_only=True)
    """The model, while a probe for thinking is all that it was loaded for."""

    @property
    def seed(self) -> int:
        return self.plan.data.seed

    def split(self, **sizes: Any) -> Splits:
        """Call `split_questions`, recording the data and refusing any change in it."""
        splits = split_questions(self.plan.data, loaded=self.dataset, **sizes)
        self.dataset = None
        if self.runtime.may_run:  # Without it, a run may still be built, if nothing is graded yet.
            require_code_permission(splits.test, self.runtime.may_run)
        if stored := self.manifest.data.digest:
            refuse_changes(self.folder, {"the data's hash": stored}, {"the data's hash": splits.digest})
        self.manifest.data = DataRecord(
            name=splits.name,
            digest=splits.digest,
            questions=len(splits.test),
            private=any(question.private for question in [*splits.test, *splits.history, *splits.train]),
            split=sizes,
            trained_on=len(trained_on(self.plan.model.model, splits.test)) or None,
        )
        self.note(*splits.notes)
        self.preflight(splits)
        return splits

    def preflight(self, splits: Splits) -> None:
        if not self.folder.built and self.plan.protocol.asks_model:
            announce(self.reader, splits)
            require_letter_mass(self.reader, splits.test, self.runtime.min_letter_mass)

    def build(self, make: Callable[[], Iterable[Episode]]) -> None:
        """Store the episodes unless the run has them, and record the checksums of what was built."""

        def episodes() -> Iterator[Episode]:
            yield from make()
            self.save()  # The build's facts must be on disk before the benchmark is.

        folder, manifest = self.folder, self.manifest
        if not folder.built:
            folder.write_episodes(episodes())
            manifest.add_notes(*set_aside_other_results(folder, manifest))
        elif manifest.checksums:
            return
        manifest.checksums = folder.checksums()
        self.save()

    def other_models(self, store: str | Path | None = None) -> OtherModels:
        """Their replies go to `store`; otherwise to the run's folder, or with `--cache` to the cache folder."""
        first = self.manifest.defaults is None
        shared = self.runtime.cache if "cache" in self.runtime.model_fields_set else first  # The first default.
        path = expanded(store) if store else (cache_folder() if shared else self.folder.path) / "answers"
        records = self.manifest.other_usage, self.manifest.prices, self._add_seconds
        return OtherModels(path, self.runtime, self.seed, self.dry, first, self._release_model, *records)

    def open(self, model: str) -> Reader:
        """Open another model, given as `MODEL` or `MODEL,key=value`, until the run ends."""
        return self.exit_stack.enter_context(self.other_models().open(ModelSource.parse(model)))

    def _release_model(self) -> None:
        """Leave the memory to a peer. The model loads again when it is next asked."""
        if self.probed:
            self.probed.close()
            self.probed = None

    def _add_seconds(self, seconds: float) -> None:
        self.manifest.seconds = round(self.manifest.seconds + seconds, 3)

    def note(self, *notes: str, on_replies: bool = False) -> None:
        """Put sentences in the manifest and the report. A dry run leaves out those `on_replies`, which it invents."""
        self.manifest.add_notes(*(() if on_replies and self.dry else notes))
        self.save()

    def save(self) -> None:
        model = self.reader.model
        self.manifest.add_notes(*model.notes())
        self.manifest.record_environment(model.environment())
        once = {*PERMISSIONS, "max_tokens_total", "max_cost"}
        self.manifest.runtime = self.runtime.model_dump(exclude=once, exclude_unset=True)
        if model.price is not None:
            self.manifest.prices[model.name] = model.price or self.manifest.prices.get(model.name, "")
        if isinstance(model, JournaledModel):
            self.manifest.usage = dict(model.journal.usage)
            self._add_seconds(model.seconds)
            model.seconds = 0.0
        self.manifest.write(self.folder.manifest_path)


@contextmanager
def open_session(folder: RunFolder, plan: Plan, runtime: Runtime, model: Model) -> Iterator[Session]:
    with folder.lock(), ExitStack() as stack:
        if folder.built and folder.manifest_path.exists():
            require_whole_build(folder)
        asked, plan = plan.decoding, plan.resuming(folder.stored_settings())
        # The probe loads the weights, which missing data should not have to wait for.
        probed = model if plan.decoding.needs_probe(model) else None
        dataset = preload(plan.data) if probed or (runtime.may_run and model.needs_trial and not folder.built) else None
        if dataset and runtime.may_run:
            require_code_permission(dataset.questions, runtime.may_run)
        decoding = plan.decoding.resolve(model, *plan.protocol.sampling(), check=not folder.holds_work)
        limit = plan.data.limit or plan.protocol.default_limit(Reader(model, decoding))
        plan = replace(plan, decoding=decoding, data=plan.data.model_copy(update={"limit": limit}))
        manifest, dry = open_manifest(folder, plan, model), isinstance(model, DryModel)
        plan.protocol.facts = manifest.build
        if "cache" in manifest.runtime.keys() - runtime.model_fields_set:  # It says where the peers' answers lie.
            runtime = runtime.model_copy(update={"cache": manifest.runtime["cache"]})
        if model.saves_replies:
            model = stack.enter_context(closing(JournaledModel(model, folder.journal_path, manifest.environment)))
        reader = Reader(model, plan.decoding, plan.data.seed)
        session = Session(
            folder, plan, runtime, reader, manifest, stack, asked=asked, dry=dry, dataset=dataset, probed=probed
        )
        session.save()
        stack.callback(session.save)
        yield session
