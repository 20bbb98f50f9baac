"""Locate the shipped `data`, `train` and `eval` folders, in a checkout or an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(*parts: str) -> Path:
    installed = _PACKAGE / "bundled"
    return (installed if installed.is_dir() else _PACKAGE.parent).joinpath(*parts)


def bundled_yaml(*parts: str) -> dict[str, Path]:
    """The YAML files in a shipped folder, by name."""
    return {path.stem: path for path in sorted(bundled(*parts).glob("*.yaml"))}
