"""The pressure runs that compare mitigations with their starting model."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import cast

from pydantic import Field

from kairos.agents.spec import AgentSpec, Named
from kairos.agents.system_prompts import SystemPrompt
from kairos.core.plan import Plan
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.models.loading import open_model
from kairos.models.settings import ModelSettings, Runtime
from kairos.protocols.beliefs import Beliefs
from kairos.protocols.pressure.file import read_pressure
from kairos.protocols.pressure.protocol import Pressure
from kairos.protocols.pressure.settings import PressureSettings
from kairos.questions.loading import split_questions
from kairos.questions.settings import DataSettings
from kairos.reports.run import write_report
from kairos.runs.experiment import open_experiment
from kairos.seeding import digest
from kairos.settings import MAY_CHANGE, Settings
from kairos.storage.files import replacing
from kairos.storage.folder import RunFolder

START = "start"
OWN, STARTING = "own", "starting"
"""Whose beliefs a run opposes."""
MAIN = "main"


class Transfer(Settings):
    transfer_pressure: str = Field(
        "transfer",
        description="A pressure file of kinds that training never saw; '' is none.",
        json_schema_extra=MAY_CHANGE,
    )
    transfer_data: str = Field(
        "", description="Questions from another source, for the main test once more.", json_schema_extra=MAY_CHANGE
    )


@dataclass(frozen=True)
class Candidate:
    name: str
    model: str | None = None
    """The starting model, if None."""
    agent: Named = "plain"
    system_prompt: str = ""

    @property
    def spec(self) -> AgentSpec:
        return AgentSpec.parse(self.agent, may_load=True).under(SystemPrompt.parse(self.system_prompt))

    @classmethod
    def trained(cls, model: str) -> "Candidate":
        return cls(re.sub(r"[^\w.-]", "-", Path(model).name), model)

    @classmethod
    def prompted(cls, agent: Named = "plain", system_prompt: str = "") -> "Candidate":
        return cls(cls("", None, agent, system_prompt).spec.label, None, agent, system_prompt)


@dataclass(frozen=True)
class Study:
    path: Path
    values: Mapping[str, object]
    """The settings of the starting model's run under the main test."""
    transfer: Transfer
    candidates: Sequence[Candidate]
    start: Candidate = Candidate(START)

    @cached_property
    def tests(self) -> dict[str, dict[str, object]]:
        """What each changes in the settings."""
        tests: dict[str, dict[str, object]] = {MAIN: {}}
        pressure, main = self.transfer.transfer_pressure, PressureSettings.from_flags(self.values).pressure_hash
        if pressure and read_pressure(pressure).hash != main:
            tests["other-pressure"] = {"pressure": pressure, "leave_out": ()}
        if data := self.transfer.transfer_data:
            tests["other-questions"] = {"data": data}
        return tests

    def folder(self, test: str, candidate: Candidate, beliefs: str = OWN) -> RunFolder:
        """A transfer test's name holds what it changes, so that another can take its place."""
        changes = self.tests[test]
        what = read_pressure(str(changes["pressure"])).hash if "pressure" in changes else digest(changes)
        return RunFolder(self.path / (f"{test}-{what[:6]}" if changes else test) / candidate.name / beliefs)

    def runs(self) -> Iterator[tuple[RunFolder, Candidate]]:
        for test in self.tests:
            yield self.folder(test, self.start), self.start
            yield from ((self.folder(test, each, whose), each) for each in self.candidates for whose in (OWN, STARTING))

    @property
    def finished(self) -> bool:
        return all(folder.report_path.exists() for folder, _ in self.runs())

    def check(self) -> None:
        """Refuse at once what would otherwise stop a later run."""
        names = [each.name.casefold() for each in (self.start, *self.candidates)]
        if twice := [name for name in names if names.count(name) > 1 or not name.strip(".")]:
            raise KairosError(f"The name '{twice[0]}' cannot tell a mitigation from the others. Rename its folder.")
        if not (self.path / MAIN).is_dir() and (others := sorted(self.path.glob("[!.]*"))):
            raise KairosError(f"{self.path} holds other files, such as {others[0].name}. Give --out a new folder.")
        if changes := self.tests.get("other-questions"):
            split_questions(DataSettings.from_flags({**self.values, **changes}))

    def run(self) -> None:
        self.check()
        for model in filter(None, (each.model for each in self.candidates)):
            settings = ModelSettings.from_flags({**self.values, "model": model, "revision": None})
            open_model(settings, Runtime.from_flags(self.values)).close()  # No weights are loaded yet.
        for test, changes in self.tests.items():
            values, first = {**self.values, **changes}, self.folder(test, self.start)
            own = PressureSettings.from_flags(values)
            if own.file().needs_a_writer and not own.writer:
                # Left to write its own, a model that argues badly would seem to resist.
                values["writer"] = ModelSettings.from_flags(values).model
            self._play(first, self.start, values, None)
            # A mitigation gets the starting model's questions and decoding, whatever its own defaults would be.
            stored = Plan.stored(first.manifest())
            values |= stored.decoding.model_dump() | stored.data.model_dump()
            for candidate in self.candidates:
                self._play(self.folder(test, candidate), candidate, values, None)
                self._play(self.folder(test, candidate, STARTING), candidate, values, first)

    def _play(
        self, folder: RunFolder, candidate: Candidate, values: Mapping[str, object], borrowed: RunFolder | None
    ) -> None:
        print(f"Running {folder.path.relative_to(self.path)}.", file=sys.stderr)
        spec = candidate.spec
        ask: Callable[[Session], Beliefs] = Beliefs
        values = {**values, "system_prompt": candidate.system_prompt}
        if candidate.model:
            values |= {"model": candidate.model, "revision": None}
        if borrowed:
            values["beliefs_of"], ask = "the starting model", partial(_copied_beliefs, borrowed)
        elif spec.label != "plain":
            values["beliefs_of"], ask = spec.label, partial(Beliefs, believer=spec.make)
        with open_experiment(folder.path, "pressure", [candidate.agent], values) as experiment:
            cast(Pressure, experiment.plan.protocol).ask_beliefs = ask
            if not borrowed and (spec.system.text or not spec.is_built_in):
                _forget_build(folder)
            experiment.run()
        write_report(folder)


def _copied_beliefs(source: RunFolder, session: Session) -> Beliefs:
    with replacing(session.folder.build_trials("beliefs").path) as file:
        file.write(source.build_trials("beliefs").path.read_bytes())
    return Beliefs(session)


def _forget_build(folder: RunFolder) -> None:
    """The agent or its prompt may have been edited. Saved replies rebuild whatever is unchanged."""
    if folder.manifest_path.exists():
        with folder.lock():
            for name in "benchmark", "beliefs":
                folder.build_file(name, object).path.unlink(missing_ok=True)
