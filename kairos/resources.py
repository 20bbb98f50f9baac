"""Locate the shipped `data`, `train` and `eval` folders, in a checkout or an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(*parts: str) -> Path:
    installed = _PACKAGE / "bundled"
    return (installed if installed.is_dir() else _PACKAGE.parent).joinpath(*parts)
