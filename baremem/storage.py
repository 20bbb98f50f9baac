"""Save what an agent has learned as one file of arrays."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from baremem.agents import Experience, Prediction
from baremem.array_files import Arrays, damaged, read_arrays, write_arrays
from baremem.memory import Event
from baremem.posterior import Regression
from baremem.states import Projection, States
from kairos.errors import KairosError
from kairos.models.base import Model

FORMAT = 1
_KIND = "BaRe-Mem memory"
_READINGS = TypeAdapter(dict[str, Prediction])


def portable_identity(model: Model) -> dict[str, object]:
    """Without the precision, so that a memory can move between a GPU and a CPU."""
    return {key: value for key, value in model.identity().items() if key != "dtype"}


def write_memory(path: Path, experience: Experience, facts: object) -> None:
    """Replace `path` whole. `facts` are the owner's JSON values, such as the model's identity."""
    memory, arrays = experience.memory, Arrays()

    def put(array: np.ndarray | None) -> str | None:
        if array is None:
            return None
        arrays[name := str(len(arrays))] = np.ascontiguousarray(array)
        return name

    def regression(each: Regression) -> list[str | None]:
        return [put(each.mean), put(each.covariance)]

    def states(each: States | None) -> list[str | None] | None:
        return None if each is None else [put(each.question), *map(put, each.answers)]

    described = {
        "format": FORMAT,
        "facts": facts,
        "shared": regression(memory.posterior.shared),
        "sources": [[source, regression(block)] for source, block in memory.posterior.sources.items()],
        "rules": {kind: regression(rule.regression) for kind, rule in experience.rules.items()},
        "projections": [[put(each.centre), put(each.matrix)] for each in memory.projections or ()],
        "noticed": [states(each) for each in memory.noticed],
        "early": [[event.sources, states(event.states), outcomes] for event, outcomes in memory.early],
        "awaiting": _READINGS.dump_python(experience.awaiting, mode="json"),
    }
    write_arrays(path, described, arrays)


class SavedMemory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._described, self._arrays = read_arrays(path, FORMAT, _KIND)
        if "facts" not in self._described:
            raise self._damaged()
        self.facts: object = self._described["facts"]

    def restore(self, experience: Experience) -> None:
        """Fill a fresh experience that has the saved settings."""
        memory, saved = experience.memory, self._described
        try:
            self._fill(memory.posterior.shared, saved["shared"])
            for source, names in saved["sources"]:
                self._fill(memory.posterior.sources[source], names)
            for kind, names in saved["rules"].items():
                self._fill(experience.rules[kind].regression, names)
            if saved["projections"]:
                question, answer = (Projection(*map(self._arrays.__getitem__, each)) for each in saved["projections"])
                memory.projections = question, answer
            memory.noticed = [self._states(names) for names in saved["noticed"]]
            memory.early = [
                (Event(tuple(sources), self._states(names) if names else None), tuple(outcomes))
                for sources, names, outcomes in saved["early"]
            ]
            experience.awaiting = _READINGS.validate_python(saved["awaiting"])
        except (KeyError, TypeError, ValueError):
            raise self._damaged() from None

    def _fill(self, regression: Regression, names: list[str]) -> None:
        mean, covariance = (self._arrays[name] for name in names)
        if (mean.shape, covariance.shape) != (regression.mean.shape, regression.covariance.shape):
            raise self._damaged()
        regression.mean, regression.covariance = mean, covariance

    def _states(self, names: list[Any]) -> States:
        question, *answers = names
        return States(self._arrays[question], tuple(None if name is None else self._arrays[name] for name in answers))

    def _damaged(self) -> KairosError:
        return damaged(self.path, _KIND)
