"""From bytes on disk to text: gzip, byte order marks and Windows' encodings."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

from kairos.errors import KairosError
from kairos.questions.files.tables import NoQuestionsError
from kairos.questions.limits import check_size

_GZIP = b"\x1f\x8b"
_CHUNK = 1 << 24
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# What other code pages turn into when read as Windows-1252: runs of accents, or symbols and capitals inside words.
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[a-z][À-ÖØ-ÞŽŠŒŸƒ‚„†‡ˆ‰‹›˜¤¥¦¨¬¯¸¹³£][a-z]")


def read_bytes(path: Path) -> bytes:
    check_size(path, path.stat().st_size)
    with path.open("rb") as file:
        head = file.read(len(_GZIP))
        if head != _GZIP:
            return head + file.read()
        file.seek(max(0, path.stat().st_size - 4))
        claimed = int.from_bytes(file.read(), "little")
    try:
        with gzip.open(path) as stream:
            # Measure before holding anything in memory: the size in the trailer wraps at 4 GB.
            size = 0
            while chunk := stream.read(_CHUNK):
                size += len(chunk)
                check_size(path, max(size, claimed) if size >= _CHUNK else size)
            stream.seek(0)
            return stream.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise KairosError(f"{path} is a damaged gzip file ({error}). Download or compress it again.") from None


def decode(path: Path, data: bytes) -> tuple[str, list[str]]:
    """Return the text with Unix line ends, and a note if its encoding had to be inferred."""
    encoding = _wide_encoding(data) or "utf-8"
    if encoding == "utf-8" and (b"\0" in data[:4096].rstrip(b"\0") or data.startswith(b"\0")):
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise NoQuestionsError(
            f"{path} is not text, xlsx or Parquet (line {line} holds a NUL byte). Save it again as CSV or JSON Lines."
        )
    notes = []
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        western = _as_windows_1252(data) if encoding == "utf-8" else None
        if western is None:
            line = data.count(b"\n", 0, error.start) + 1
            raise KairosError(
                f"{path} is not valid UTF-8, UTF-16 or Windows-1252 (see line {line}). Save it again as UTF-8."
            ) from None
        text = western
        notes.append(f"{path} is not UTF-8, so it was read as Windows-1252. If accents look wrong, save it as UTF-8.")
    # Some Windows tools end a file with Ctrl-Z, or double the carriage return.
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a\0")), notes


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:200]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) <= len(head) / 20:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _as_windows_1252(data: bytes) -> str | None:
    mixed = data.decode(errors="replace")
    invalid = mixed.count("\ufffd")
    if len(mixed) - len(mixed.encode("ascii", "ignore")) - invalid > invalid / 10:
        return None  # UTF-8 with damage in it.
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError:
        return None
    return None if _NOT_WESTERN.search(text) else text
