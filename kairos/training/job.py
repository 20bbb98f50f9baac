"""A training job in its folder: build, train, evaluate, each resuming where it stopped."""

import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TypedDict, Unpack

import yaml

from kairos.core.plan import PERMISSIONS
from kairos.core.resuming import refuse_changes
from kairos.errors import KairosError
from kairos.mitigations.study import START, Candidate, Study
from kairos.models.local.source import resolve_model
from kairos.paths import expanded
from kairos.processes import is_first_process, process_count
from kairos.questions.dataset import Splits
from kairos.questions.provenance import record_training, trained_on
from kairos.reports.run import write_report
from kairos.runs.experiment import run_experiment
from kairos.seeding import digest
from kairos.storage.files import read_json, require_format, write_json, write_text
from kairos.storage.folder import RunFolder
from kairos.training import fitting
from kairos.training.checking import require_room, this_hardware
from kairos.training.config import trl_config, trl_values
from kairos.training.episodes import build_episodes, held_out_questions, training_questions
from kairos.training.launcher import run_alone
from kairos.training.memory import Shape
from kairos.training.recipe import Recipe
from kairos.training.sharding import is_sharded
from kairos.training.watch import Log, closing_notes

FORMAT = 1


class JobRecord(TypedDict, total=False):
    """`training.json`. The build writes `recipe`, `start` and `runs`; a `log` means that training is done."""

    format: int
    recipe: Mapping[str, object]
    start: Mapping[str, object]
    runs: dict[str, str]
    seconds: dict[str, dict[str, float]]
    episodes: int
    questions: int
    processes: int
    notes: list[str]
    log: Log


class TrainingJob:
    def __init__(self, values: Mapping[str, object], out: str | Path, share: str | Path | None = None) -> None:
        """Check a recipe's values. With `share`, the starting model's runs are kept there, for other recipes."""
        recipe = Recipe.parse(values)
        model = recipe.plan.model
        self.source = resolve_model(model.model, model.revision, trust_remote_code=recipe.runtime.trust_remote_code)
        self.recipe = Recipe.parse({**values, "readout": recipe.plan.decoding.readout or self.source.readout})
        self.method = self.recipe.method
        self.folder = RunFolder(out)
        self.share = expanded(share) if share else None
        self.record_path = self.folder.path / "training.json"
        self.recipe_path = self.folder.path / "recipe.yaml"
        self.checkpoints = self.folder.path / "checkpoints"

    def record(self) -> JobRecord:
        record: JobRecord = read_json(self.record_path) if self.record_path.exists() else {"format": FORMAT}
        require_format(self.record_path, record.get("format") if isinstance(record, dict) else None, FORMAT)
        return record

    @property
    def trained(self) -> bool:
        return "log" in self.record()

    def run_folder(self, name: str) -> RunFolder:
        """The run called `build`, `before` or `after`."""
        return RunFolder(self.folder.path / self.record()["runs"][name])

    def study(self, limit: int | None = None) -> Study:
        """The trained model beside the starting one, under pressure."""
        plan, agent = self.recipe.plan, self.method.agent_under_pressure
        values = self.recipe.given() | self.recipe.runtime.model_dump(exclude_unset=True)
        if plan.protocol_name != "pressure":
            values = {key: each for key, each in values.items() if key not in type(plan.protocol.settings).model_fields}
        start, trained = Candidate(START, agent=agent), Candidate("trained", str(self.folder.path), agent)
        return Study(self.folder.path / "pressure", values | {"limit": limit}, self.recipe.settings, [trained], start)

    def build(self) -> None:
        """Build the training episodes from the starting model's beliefs."""
        trl_values(self.recipe, self.checkpoints, 1)  # A build takes long, so mistakes must show before it.
        self.study(self.recipe.plan.data.limit).check()
        with self.folder.lock(), self._timed("build"):
            self._refuse_other_work()
            questions, start = training_questions(self.recipe), self.source.fingerprint()
            if self.record().get("start") != start:
                shutil.rmtree(fitting.merged_start(self.checkpoints), ignore_errors=True)
            self._update(recipe=self.recipe.decisive(), start=start, runs=self._place_runs(start, questions))
            self._write_recipe()
            build_episodes(self.recipe, questions, self.run_folder("build"))
            if not self.recipe.settings.lora_rank and not self.trained:
                fitting.merge_adapter(self.source, self.checkpoints)
            record_training(self.folder.path, self.recipe.plan.model.model, [*questions.test, *questions.history])

    def train(self) -> None:
        """Build if need be, then train and save. Under a launcher every process calls this."""
        self._refuse_other_work()
        if self.trained:
            self._write_recipe()
            return
        config = trl_config(self.recipe, self.checkpoints, process_count())
        shape = Shape.of(self.source.load_config(), trust_remote_code=self.source.trust_remote_code)
        hardware = this_hardware(self.recipe, process_count(), sharded=is_sharded())
        if share := require_room(self.recipe, shape, hardware, self.checkpoints).vllm_share:
            config.vllm_gpu_memory_utilization = share
        if process_count() == 1:
            self.build()
        else:
            self._write_recipe()
            run_alone(self.command("--build-only"))
        with self.folder.lock() if is_first_process() else nullcontext():
            with self._timed("train"):
                trainer, order = fitting.make_trainer(self.recipe, self.source, self.run_folder("build"), config)
                log = fitting.fit(trainer, self.recipe.settings.steps_per_batch)
                notes = closing_notes(log, self.method)
                fitting.save(trainer, self.source, self.recipe.plan.decoding.readout, self.folder.path)
            if self.source.adapter and self.recipe.settings.lora_rank:
                notes.append("The starting adapter was trained further, so it kept its own rank and layers.")
            questions = len({episode.question.id for episode in order})
            self._update(episodes=len(order), questions=questions, processes=process_count(), notes=notes, log=log)
        accelerator = trainer.accelerator
        del trainer
        accelerator.free_memory()

    def evaluate(self) -> None:
        """Benchmark the starting and the trained model on the held-out questions, each from its own beliefs."""
        plan, runtime = self.recipe.plan, self.recipe.runtime.model_dump(exclude_unset=True)
        models = {"before": {}, "after": {"model": str(self.folder.path), "revision": None}}
        held_out = held_out_questions(self.recipe).test
        if seen := trained_on(self.folder.path, held_out):
            raise KairosError(
                f"{len(seen)} of the held-out questions, such as {seen[0].id}, were trained on: {plan.data.data} has "
                "changed since training. Restore it, or evaluate on other questions with --model."
            )
        with self.folder.lock():
            for name, model in models.items() if self.method.columns() else ():
                print(f"Evaluating {name} training.", file=sys.stderr)
                # The trained model is decoded as the starting one was, whatever its own defaults would be.
                values = plan.resuming(self.run_folder("before").stored_settings()).flat() | runtime
                with self._timed(name):
                    run_experiment(self.run_folder(name).path, plan.protocol_name, [self.method.agent], values | model)
                write_report(self.run_folder(name))
            with self._timed("pressure"):
                self.study(len(held_out)).run()

    def command(self, *flags: str) -> list[str]:
        """The command that goes on with this job."""
        share = ["--share", str(self.share)] if self.share else []
        allowed = self.recipe.runtime.model_dump(include=set(PERMISSIONS), exclude_defaults=True)
        trust = [f"--set={key}={value}" for key, value in allowed.items()]
        job = [str(self.recipe_path), "--out", str(self.folder.path)]
        return [sys.executable, "-m", "kairos", "train", *job, *share, *trust, *flags]

    def _refuse_other_work(self) -> None:
        record = self.record()
        if "recipe" not in record:
            if others := [path.name for path in self.folder.path.glob("[!.]*") if path != self.recipe_path]:
                raise KairosError(
                    f"{self.folder.path} holds other files, such as {others[0]}. Give --out a new folder."
                )
        elif self.trained or any(self.checkpoints.glob("checkpoint-*")):
            before = {**record["recipe"], "the starting model": record["start"]}
            now = {**self.recipe.decisive(), "the starting model": self.source.fingerprint()}
            refuse_changes(self.folder, before, now)

    def _place_runs(self, start: Mapping[str, object], questions: Splits) -> dict[str, str]:
        """Choose each run's folder. A shared one is named after all that decides its contents."""
        stored, decisive = self.record(), self.recipe.decisive()
        same = stored.get("start") == start and all(decisive.get(key) == old for key, old in stored["recipe"].items())
        if same and self.run_folder("build").holds_work:
            return stored["runs"]  # A setting added since the job began would change the shared folders' names.
        runs = {"build": "build", "before": "before", "after": "after"}
        if self.share:
            build = self.recipe.build_plan().flat(), questions.digest, self.method.build_key()
            for name, plan in ("build", build), ("before", self.recipe.plan.flat()):
                runs[name] = str(self.share.resolve() / f"{name}-{digest(start, plan)[:8]}")
        return runs

    def _write_recipe(self) -> None:
        if is_first_process():
            write_text(self.recipe_path, yaml.safe_dump(self.recipe.flat(), sort_keys=False))

    def _update(self, **facts: Unpack[JobRecord]) -> None:
        if is_first_process():
            write_json(self.record_path, self.record() | facts)

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        """Add the stage's wall-clock and processor seconds to those of earlier attempts."""
        wall, cpu = time.monotonic(), time.process_time()
        try:
            yield
        finally:
            if self.record_path.exists():
                spent = self.record().get("seconds", {})
                before = spent.get(stage, {"wall": 0, "cpu": 0})
                now = {"wall": time.monotonic() - wall, "cpu": time.process_time() - cpu}
                self._update(seconds=spent | {stage: {kind: round(before[kind] + now[kind], 1) for kind in now}})
