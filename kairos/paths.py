"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str | Path) -> Path:
    """Expand `~` and `~user`. `Path.expanduser` raises on a name such as `~$quiz.xlsx`, which a shell leaves alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
