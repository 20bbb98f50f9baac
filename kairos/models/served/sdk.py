"""The `openai` library's client, without the second that importing its thousands of typed records takes."""

import importlib
import importlib.util
import sys
from functools import cache
from types import ModuleType
from typing import Any

_PACKAGES = ("openai", "openai.types", "openai.types.shared", "openai.lib")


@cache
def client_class() -> Any:
    """Import the client's own module, putting off its packages' `__init__` until other code wants their contents."""
    if "openai" not in sys.modules:
        packages = [_register_unexecuted(name) for name in _PACKAGES]
        try:
            return importlib.import_module("openai._client").OpenAI
        except (ImportError, AttributeError):
            pass  # The library was rearranged: import it in the ordinary way.
        finally:
            for package in packages:
                _execute_on_first_use(package)
    return importlib.import_module("openai").OpenAI


def _register_unexecuted(name: str) -> ModuleType | None:
    spec = importlib.util.find_spec(name)
    if spec is None:
        return None
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)
    return package


def _execute_on_first_use(package: Any) -> None:
    def finish(attribute: str) -> Any:
        del package.__getattr__
        package.__spec__.loader.exec_module(package)
        return getattr(package, attribute)

    if package is not None:
        package.__getattr__ = finish
