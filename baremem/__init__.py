"""BaRe-Mem: a reliability memory that steers attention and knows when not to listen.

The names below are the public API. Each is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "baremem.consultant": ["Consultant", "Consultation"],
    "baremem.posterior": ["Posterior"],
    "baremem.team.router": ["Delegation", "Router"],
    "baremem.trust.library": ["Choice", "Trust"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'baremem' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
