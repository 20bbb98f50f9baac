"""One safetensors file of arrays, with a versioned JSON description and a checksum in its header."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from kairos.errors import KairosError
from kairos.storage.files import replacing, require_format

_HEADER, _CHECKSUM = "baremem", "sha256"

Arrays = dict[str, np.ndarray]


def write_arrays(path: Path, described: Mapping[str, object], arrays: Arrays) -> None:
    """Replace `path` whole."""
    if path.is_dir():
        raise KairosError(f"{path} is a folder. Name a file, such as {path / 'memory.safetensors'}.")
    header = json.dumps(described)
    with replacing(path) as file:
        file.write(save(arrays, {_HEADER: header, _CHECKSUM: _checksum(header, arrays)}))


def read_arrays(path: Path, version: int, kind: str) -> tuple[Any, Arrays]:
    """Return the description and the arrays. `kind` names what the file should hold."""
    if not path.is_file():
        raise KairosError(f"There is no saved {kind} at {path}. Make one with `save`.")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            described = json.loads(metadata[_HEADER])
            arrays: Arrays = {name: np.array(file.get_tensor(name)) for name in file.keys()}  # noqa: SIM118
        require_format(path, described["format"], version)
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise damaged(path, kind) from None
    intact = metadata.get(_CHECKSUM) == _checksum(metadata[_HEADER], arrays)
    if not (intact and all(np.isfinite(array).all() for array in arrays.values())):
        raise damaged(path, kind)
    return described, arrays


def damaged(path: Path, kind: str) -> KairosError:
    return KairosError(f"{path} is damaged, or is not a saved {kind}. Restore it from a copy.")


def _checksum(header: str, arrays: Arrays) -> str:
    hashed = sha256(header.encode())
    for name, array in sorted(arrays.items()):
        hashed.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return hashed.hexdigest()
