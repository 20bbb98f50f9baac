"""Files that survive a kill: replaced whole, or appended to a line at a time."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from kairos.errors import KairosError

Record = TypeVar("Record")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise KairosError(f"{path} is damaged ({error}). Restore it from a copy.") from None


def require_format(path: Path, found: object, known: int) -> None:
    if found != known:
        raise KairosError(f"{path} is in format {found}, and this version reads format {known}. Upgrade kairos-suite.")


@cache
def _adapter(record_type: Any) -> TypeAdapter[Any]:
    # Wrapped in a tuple because pydantic takes no config for a bare dataclass.
    config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
    return TypeAdapter(tuple[record_type], config=config)


class Lines(Generic[Record]):
    """A JSON Lines file of dataclass records. A last line without its newline was torn by a kill, and is ignored."""

    def __init__(self, path: Path, record_type: type[Record], remedy: str = "") -> None:
        """`remedy` says how to mend a damaged line without a copy of the file."""
        self.path, self._remedy = path, remedy and f", or {remedy}"
        self._adapter = _adapter(record_type)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[Record]:
        return (record for _, record in self.located())

    def count(self) -> int:
        return sum(1 for _ in self._lines())

    def checksum(self) -> str:
        """Of the whole lines, whatever their endings, which a copy to another system may change."""
        hashed = sha256()
        for line in self._lines():
            hashed.update(line.rstrip() + b"\n")
        return hashed.hexdigest()

    def located(self) -> Iterator[tuple[int, Record]]:
        """Yield each record with its offset in the file."""
        offset = 0
        for number, line in enumerate(self._lines(), 1):
            try:
                yield offset, self.decode(line)
            except ValidationError:
                raise KairosError(
                    f"Line {number} of {self.path} is damaged. Restore the file from a copy{self._remedy}."
                ) from None
            offset += len(line)

    def decode(self, line: bytes) -> Record:
        record: Record = self._adapter.validate_json(b"[" + line + b"]")[0]
        return record

    def encode(self, record: Record) -> bytes:
        return self._adapter.dump_json((record,), exclude_defaults=True)[1:-1] + b"\n"

    def open_to_append(self) -> IO[bytes]:
        """Open at the end of the last whole line. Flush after each write."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        file = self.path.open("ab")
        file.seek(file.truncate(sum(map(len, self._lines()))))
        return file

    def _lines(self) -> Iterator[bytes]:
        if self.path.exists():
            with self.path.open("rb") as file:
                yield from (line for line in file if line.endswith(b"\n"))
