"""Copy what a leaderboard is made from, to publish beside it: no question, reply, local path or server address."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kairos.errors import KairosError
from kairos.leaderboard.entries import Entry
from kairos.records.summary import Summary
from kairos.storage.files import write_json
from kairos.storage.folder import RunFolder
from kairos.storage.manifest import Manifest

_ABSOLUTE_PATH = re.compile(r"(?<![^\s=,'\"(])(?:/|[A-Za-z]:\\)(?:[^\s/\\,]+[/\\])+")
_ADDRESS = re.compile(r"https?://[^\s,]+")


def export_summaries(entries: Sequence[Entry], paths: Sequence[Path], out: Path) -> None:
    """Lay the runs' manifests and summaries out beneath `out`, as they lie beneath `paths`."""
    root = os.path.commonpath([path.resolve() for path in paths])
    copies = {entry: RunFolder(out / entry.path.resolve().relative_to(root)) for entry in entries}
    for entry, copy in copies.items():
        if copy.holds_work or copy.path.resolve() == entry.path.resolve():
            raise KairosError(
                f"{copy.path} holds a run, which its copy would overwrite. Give --summaries a new folder."
            )
    for entry, copy in copies.items():
        folders = _folders_named(entry.manifest)
        write_json(copy.manifest_path, _scrub(entry.manifest.model_dump(exclude_none=True), folders))
        copy.write_summary(Summary(_scrub(entry.summary.tree, folders)), entry.agent)


def _folders_named(manifest: Manifest) -> list[str]:
    """The longest first. A pattern cannot tell where a path with spaces ends, so these are removed by name."""
    given = [*manifest.settings.values(), *manifest.model.values()]
    paths = [Path(value) for value in given if isinstance(value, str) and Path(value).is_absolute()]
    folders = {Path.home(), *(folder for path in paths for folder in path.parents)}
    return sorted((f"{folder}{os.sep}" for folder in folders if " " in str(folder)), key=len, reverse=True)


def _scrub(value: Any, folders: list[str]) -> Any:
    if isinstance(value, dict):
        return {_scrub(key, folders): _scrub(inner, folders) for key, inner in value.items()}
    if isinstance(value, list):
        return [_scrub(inner, folders) for inner in value]
    if not isinstance(value, str):
        return value
    for folder in folders:
        value = value.replace(folder, "")
    return _ABSOLUTE_PATH.sub("", _ADDRESS.sub("http://withheld", value))
