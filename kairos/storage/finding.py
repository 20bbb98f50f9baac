"""Find the runs beneath folders: a run's own, a sweep's, or a training run's."""

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from kairos.errors import KairosError
from kairos.paths import expanded
from kairos.seeding import digest
from kairos.storage.files import read_json
from kairos.storage.folder import PILOTS, RunFolder
from kairos.storage.manifest import Manifest


def find_runs(paths: Iterable[str | Path]) -> list[RunFolder]:
    """List each run once, in the order given and then by name. Every path must hold at least one."""
    found: dict[Path, RunFolder] = {}
    for path in (expanded(each) for each in paths):
        if not path.is_dir():
            raise KairosError(f"{path} is not a folder. Give the folder of a run, a sweep or a training run.")
        manifests = (each for each in path.rglob("manifest.json") if PILOTS not in each.relative_to(path).parts)
        runs = sorted(manifest.parent for manifest in manifests if _describes_a_run(manifest))
        if not runs:
            raise KairosError(f"There is no run in or beneath {path}. Make one with `kairos run` or `kairos sweep`.")
        for run in runs:
            found.setdefault(run.resolve(), RunFolder(run))
    return list(found.values())


def model_label(manifest: Manifest) -> str:
    """The model's name, with a folder's path cut to its last part."""
    name = PurePath(manifest.model_name)
    thinking = {"None": "", "True": " (thinking)", "False": " (not thinking)"}[str(manifest.settings.get("thinking"))]
    return (name.name if name.is_absolute() else str(manifest.model_name)) + thinking


def model_key(manifest: Manifest) -> str:
    """Equal for runs of one model. Two adapters' folders may share a name, and so may two servers' models."""
    return digest(manifest.model, sorted(manifest.environment.get("base_urls", [])))


def short_names(folders: Sequence[Path]) -> list[str]:
    """Name each folder by as little of its path as tells it from the others."""
    paths = [folder.resolve().parts for folder in folders]
    count = len(set(paths))
    while count > 1 and len({parts[-1] for parts in paths}) == 1 and min(map(len, paths)) > 1:
        paths = [parts[:-1] for parts in paths]
    depth = next(n for n in range(1, max(map(len, paths)) + 1) if len({parts[-n:] for parts in paths}) == count)
    return ["/".join(parts[-depth:]) for parts in paths]


def _describes_a_run(path: Path) -> bool:
    try:
        manifest = read_json(path)
    except KairosError:
        return (path.parent / "results").is_dir()  # A damaged run is reported by whoever opens it.
    return isinstance(manifest, dict) and {"protocol", "settings", "agents"} <= manifest.keys()
