"""Find agents, protocols, models, trainers and commands, here and in other installed packages.

A package exposes one `Plugin` under the entry-point group `kairos.plugins`. It names its parts as
"module:attribute", so that nothing heavy is imported until it is used.
"""

from dataclasses import dataclass, field, fields
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, Literal

from kairos.errors import KairosError, unknown_name

Part = Literal["agents", "protocols", "models", "trainers", "checks"]


@dataclass(frozen=True)
class Command:
    target: str
    """A `typer.Typer`; or nothing, for the command that the protocol of the same name gets."""
    help: str


@dataclass(frozen=True)
class Plugin:
    agents: dict[str, str] = field(default_factory=dict)
    """`Agent` subclasses."""
    protocols: dict[str, str] = field(default_factory=dict)
    """`Protocol` subclasses."""
    models: dict[str, str] = field(default_factory=dict)
    """Functions of (ModelSettings, Runtime), chosen by `--model NAME` or `--model NAME:anything`."""
    trainers: dict[str, str] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)
    """Sequences of `kairos.selfcheck.checking.Check`."""
    commands: dict[str, Command] = field(default_factory=dict)

    def load(self, part: Part, name: str) -> Any:
        targets: dict[str, str] = getattr(self, part)
        if name not in targets:
            raise unknown_name(part.removesuffix("s"), name, targets)
        return resolve_name(targets[name])


@cache
def registry() -> Plugin:
    """Merge the parts of every installed plugin. This package is one, and its commands are listed first."""
    points = sorted(entry_points(group="kairos.plugins"), key=lambda point: point.name != "kairos")
    merged = Plugin()
    for plugin in (point.load() for point in points):
        for part in fields(Plugin):
            known = getattr(merged, part.name)
            for name, target in getattr(plugin, part.name).items():
                if known.setdefault(name, target) != target:
                    raise KairosError(f"Two installed packages both define '{name}'. Rename or uninstall one.")
    for name in (name for name in merged.protocols if name != "kairos"):  # That one is `kairos run`.
        merged.commands.setdefault(name, Command("", f"Run the {name} protocol."))
    return merged
