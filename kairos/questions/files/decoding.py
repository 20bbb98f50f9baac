"""From bytes on disk to text: gzip and encodings."""

import gzip
import io
import re
import zlib
from pathlib import Path

import chardet

from kairos.errors import KairosError
from kairos.questions.files.tables import NoQuestionsError
from kairos.questions.limits import MAX_FILE_BYTES, check_size

_GZIP = b"\x1f\x8b"
_LARGE = 1 << 24
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# What Windows programs write. Rarer ones win wrongly on short files: CP949, unlike EUC-KR, takes "°C" for a syllable.
_CODE_PAGES = (*(f"cp{page}" for page in range(1250, 1258)), "cp932", "gb18030", "big5", "euc-kr")


def read_bytes(path: Path) -> bytes:
    check_size(path, path.stat().st_size)
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    check_size(path, len(data))  # A pipe has no size to ask for.
    if not data.startswith(_GZIP):
        return data
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            # The trailer's size refuses a large file quickly. It is noise in a cut file, and wraps at 4 GB.
            if stream.seek(_LARGE) == _LARGE:
                check_size(path, int.from_bytes(data[-4:], "little"))
            check_size(path, stream.seek(MAX_FILE_BYTES + 1))
        return gzip.decompress(data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise KairosError(f"{path} is a damaged gzip file ({error}). Download or compress it again.") from None


def decode(path: Path, data: bytes) -> tuple[str, list[str]]:
    """Return the text with Unix line ends, and a note if it was not UTF-8."""
    # UTF-16 and binary files can be valid UTF-8 too.
    has_nul = data.startswith(b"\0") or b"\0" in data[:4096].rstrip(b"\0")
    encoding: str | None = "UTF-8"
    if has_nul or not _is_utf8(data):
        candidates = _WIDE if has_nul else _WIDE + _CODE_PAGES
        found = chardet.detect(data, include_encodings=candidates, prefer_superset=True, no_match_encoding=None)
        encoding = found["encoding"]
    if encoding is None:
        line = data.count(b"\n", 0, data.find(b"\0")) + 1
        cause = f" (line {line} holds a NUL byte)" if has_nul else ""
        raise NoQuestionsError(f"{path} is not text, xlsx or Parquet{cause}. Save it again as UTF-8 text.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise KairosError(f"{path} cannot be read as {encoding} at line {line}. Save it again as UTF-8.") from None
    note = f"{path} is not UTF-8, so it was read as {encoding}. If any characters look wrong, save it as UTF-8."
    # Each step frees the copy before it. Some Windows tools end a file with Ctrl-Z, or double the carriage return.
    text = text.lstrip("\ufeff")
    text = text.rstrip("\x1a\0")
    if "\r\r\n" in text:
        text = re.sub(r"\r++\n", "\n", text)
    text = text.replace("\r\n", "\n")
    return text.replace("\r", "\n"), [] if encoding == "UTF-8" else [note]


def _is_utf8(data: bytes) -> bool:
    """Also true of damaged UTF-8, which chardet would take for a code page, garbling every accent that is intact."""
    valid = data.decode(errors="ignore")
    accented, damaged = len(valid) - len(valid.encode("ascii", "ignore")), len(data) - len(valid.encode())
    # Chinese and Japanese code pages form some valid sequences by chance.
    return damaged <= 3 * accented
