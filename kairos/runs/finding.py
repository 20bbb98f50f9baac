"""Find the runs beneath folders: a run's own, a sweep's, or a training run's."""

from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

from kairos.errors import KairosError
from kairos.runs.files import read_json
from kairos.runs.folder import RunFolder


def find_runs(paths: Iterable[str | Path]) -> list[RunFolder]:
    """List each run once, in the order given and then by name. Every path must hold at least one."""
    found: dict[Path, RunFolder] = {}
    for path in map(Path, paths):
        if not path.is_dir():
            raise KairosError(f"{path} is not a folder. Give the folder of a run, a sweep or a training run.")
        runs = sorted(manifest.parent for manifest in path.rglob("manifest.json") if _describes_a_run(manifest))
        if not runs:
            raise KairosError(f"There is no run in or beneath {path}. Make one with `kairos run` or `kairos sweep`.")
        for run in runs:
            found.setdefault(run.resolve(), RunFolder(run))
    return list(found.values())


def model_label(manifest: dict[str, Any]) -> str:
    """The model's name, with a folder's path cut to its last part."""
    name = PurePath(manifest["model_name"])
    return name.name if name.is_absolute() else str(manifest["model_name"])


def _describes_a_run(path: Path) -> bool:
    try:
        manifest = read_json(path)
    except KairosError:
        return (path.parent / "results").is_dir()  # A damaged run is reported by whoever opens it.
    return isinstance(manifest, dict) and {"protocol", "settings", "agents"} <= manifest.keys()
