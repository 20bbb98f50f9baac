"""Install parts as another package would: through an entry point."""

import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from kairos import Plugin
from kairos.registry import registry

MODELS = Plugin(models={"lent": f"{__name__}:_open"})
_makers = []


def _open(settings, runtime):
    return _makers[-1](settings.model.removeprefix("lent:"))


@contextmanager
def installed(plugin, **modules):
    """`plugin` is `module:attribute`. `modules` give the source of any that do not exist yet."""
    with TemporaryDirectory() as site:
        name = "".join(filter(str.isalnum, plugin))
        (info := Path(site, f"{name}-1.dist-info")).mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[kairos.plugins]\n{name} = {plugin}\n")
        for module, source in modules.items():
            Path(site, f"{module}.py").write_text(source)
        sys.path.insert(0, site)
        registry.cache_clear()
        try:
            yield
        finally:
            sys.path.remove(site)
            registry.cache_clear()
            for module in modules:
                sys.modules.pop(module, None)


@contextmanager
def lending(make):
    """Have the model `lent:NAME` open as `make(NAME)`."""
    _makers.append(make)
    try:
        with installed(f"{__name__}:MODELS"):
            yield
    finally:
        _makers.pop()
