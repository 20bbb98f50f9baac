"""Copy what a leaderboard is made from, to publish beside it: no question, reply, local path or server address."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kairos.errors import KairosError
from kairos.leaderboard.entries import Entry
from kairos.runs.files import write_json
from kairos.runs.folder import RunFolder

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
        write_json(copy.manifest_path, _scrub(entry.manifest))
        copy.write_summary(_scrub(entry.summary), entry.agent)


def _scrub(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _scrub(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_scrub(inner) for inner in value]
    return _ABSOLUTE_PATH.sub("", _ADDRESS.sub("http://withheld", value)) if isinstance(value, str) else value
