"""A user's own agent: load it from a file, and tell whether anything that it rests on has changed."""

import ast
import inspect
import os
import re
import sys
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import file_digest
from importlib.util import resolve_name, source_from_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from kairos.errors import KairosError
from kairos.seeding import digest

_SUITE = "kairos", "ecl", "baremem"
_LIBRARIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), "<frozen")
_read: defaultdict[str, dict[Path, str | None]] = defaultdict(dict)
_watchers: list[tuple[str, Callable[[Path, bool], None]]] = []


def load_file(path: Path) -> ModuleType:
    """Run the source itself. Cached bytecode misses an edit of equal length within the same second."""
    if not path.is_file():
        raise KairosError(f"There is no file {path}. Give --agent the path of a Python file, as FILE.py:Class.")
    path = path.resolve()
    name = f"agent_{digest(str(path))[:8]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # So that it can import its neighbours.
    try:
        with watching_files(name):
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f" at line {lines[-1]}" if lines else ""
        raise KairosError(f"{path} cannot be loaded{where}. Mend it: {type(error).__name__}: {error}") from None
    return module


def package_of(agent_type: type) -> str:
    return agent_type.__module__.partition(".")[0]


def is_built_in(agent_type: type) -> bool:
    return package_of(agent_type) in _SUITE


def code_of(agent_type: type) -> tuple[str, set[Path]]:
    """Hash the class and all of the user's code and constants that it reaches, and name their files.

    The live objects are hashed, since a notebook has no file, and an imported module may be older than its file.
    """
    seen: dict[int, object] = {}
    files: set[Path] = set()

    def is_users(name: object) -> bool:
        file = getattr(sys.modules.get(str(name)), "__file__", None)
        mine = _is_users(str(name), file or "", package_of(agent_type))
        if mine and file and Path(file) not in files:
            files.add(Path(file))
            for imported in _imports(sys.modules[str(name)]):  # An object from one need not say where it is from.
                is_users(imported)
        return mine

    def parts(value: Any) -> object:
        if isinstance(value, str | bytes | int | float | Path | re.Pattern | None):
            return repr(value)
        if id(value) in seen:
            return None
        seen[id(value)] = value
        if isinstance(value, set | frozenset):
            return sorted(repr(parts(each)) for each in value)
        if isinstance(value, list | tuple):
            return list(map(parts, value))
        if isinstance(value, dict):
            return [parts(pair) for pair in value.items() if not str(pair[0]).startswith("__") or callable(pair[1])]
        if isinstance(value, CodeType):
            return parts((value.co_code, value.co_names, value.co_consts))
        if isinstance(value, FunctionType) and is_users(value.__module__):
            used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
            cells = inspect.getclosurevars(value).nonlocals
            return parts((value.__code__, value.__defaults__, value.__kwdefaults__, cells, used))
        if isinstance(value, type) and is_users(value.__module__):
            return parts((value.__bases__, dict(vars(value))))
        if isinstance(value, ModuleType):
            return parts(vars(value)) if is_users(value.__name__) else value.__name__
        inner = value.fget if isinstance(value, property) else inspect.getattr_static(value, "__wrapped__", None)
        if isinstance(value, staticmethod | classmethod):
            inner = value.__func__
        return parts(inner) if inner else value.__name__ if isinstance(value, type | FunctionType) else None

    return digest(parts(agent_type)), files


def hash_of(path: Path) -> str:
    """Empty for what is no file with content, as those of /proc are not."""
    if not (path.is_file() and path.stat().st_size):
        return ""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:32]


def files_read(module: str) -> dict[Path, str]:
    """Each file that this module's agents have read and not written in this process, with its hash at the time.

    A cache or an import reads a file once, and then serves every later run too.
    """
    return {path: hashed for path, hashed in _read[module].items() if hashed}


@contextmanager
def watching_files(module: str, changed: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Keep `files_read` up to date with what the user's code opens, even through a library."""
    seen: set[tuple[Path, bool]] = set()

    def opened(path: Path, writes: bool) -> None:
        if (path, writes) not in seen and _read[module].get(path, "") is not None:
            seen.add((path, writes))
            _read[module][path] = None if writes else hash_of(path)  # Its own log or cache would differ every time.
            changed()

    _add_hook()
    _watchers.append((module.partition(".")[0], opened))
    try:
        yield
    finally:
        _watchers.pop()


@cache
def _add_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _watchers or isinstance(arguments[0], int):
        return
    (package, opened), frame = _watchers[-1], inspect.currentframe()
    name = os.fsdecode(arguments[0])
    with suppress(ValueError):
        name = source_from_cache(name)
    path = Path(name).absolute()
    if (str(path).startswith(_LIBRARIES) and package not in path.parts) or "__pycache__" in path.parts:
        return
    while frame := frame and frame.f_back:
        module = str(frame.f_globals.get("__name__"))
        if module.partition(".")[0] in _SUITE:
            return
        if _is_users(module, frame.f_code.co_filename, package):
            opened(path, bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
            return


def _is_users(module: str, file: str, package: str) -> bool:
    top = module.partition(".")[0]
    return top == package or not (top in _SUITE or top in sys.stdlib_module_names or file.startswith(_LIBRARIES))


def _imports(module: ModuleType) -> Iterator[str]:
    with suppress(OSError, SyntaxError, ValueError, ImportError):
        for node in ast.walk(ast.parse(Path(str(module.__file__)).read_bytes())):
            if isinstance(node, ast.Import):
                yield from (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), module.__package__)
                yield from (base, *(f"{base}.{each.name}" for each in node.names))


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))]
