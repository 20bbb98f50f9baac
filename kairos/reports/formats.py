"""Write blocks in the format that a file's ending names. Names come from users, so each format escapes them."""

import csv
import re
from collections.abc import Sequence
from io import StringIO
from pathlib import Path

from kairos.core.blocks import Alert, Block, Cell, Heading, Table, Text
from kairos.errors import KairosError
from kairos.reports.canvas import VECTOR_ENDINGS
from kairos.reports.latex import latex
from kairos.reports.page import write_page
from kairos.storage.files import write_text
from kairos.storage.spreadsheets import as_text_cell


def write_blocks(path: Path, title: str, subtitle: str, blocks: Sequence[Block]) -> None:
    check_ending(path)
    if (ending := path.suffix.lower()) in _TEXT_FORMATS:
        write_text(path, _TEXT_FORMATS[ending](title, subtitle, blocks))
    else:
        write_page(path, title, subtitle, blocks)


def check_ending(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm", *_TEXT_FORMATS, *VECTOR_ENDINGS):
        raise KairosError(f"The ending of {path} must name a format: .html, .md, .csv, .tex, .pdf or .svg.")
    if path.is_dir():
        raise KairosError(f"{path} is a folder. Give --out a file.")


def _markdown(title: str, subtitle: str, blocks: Sequence[Block]) -> str:
    paragraphs = [f"# {title}", subtitle]
    for block in blocks:
        if isinstance(block, Heading):
            paragraphs.append(f"## {_md(block.text)}")
        elif isinstance(block, Alert | Text):
            paragraphs.append(("> **Warning.** " if isinstance(block, Alert) else "") + _md(block.text))
        elif isinstance(block, Table):
            rows = [block.columns, ["---"] * len(block.columns), *block.rows]
            table = "\n".join(f"| {' | '.join(map(_md_cell, row))} |" for row in rows)
            paragraphs += filter(None, [block.title and f"### {_md(block.title)}", table, _md(block.note)])
    return "\n\n".join(paragraphs) + "\n"


def _md(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$#]", r"\\\g<0>", " ".join(text.split()))


def _md_cell(cell: str | Cell) -> str:
    if isinstance(cell, str):
        return _md(cell)
    # A figure's detail is ours, and its brackets are followed by nothing that could make a link.
    return f"{f'**{_md(cell.text)}**' if cell.strong else _md(cell.text)} {cell.detail}".strip()


def _csv(title: str, subtitle: str, blocks: Sequence[Block]) -> str:
    rows = (row for block in blocks if isinstance(block, Table) for row in block.rows)
    records = [
        {
            key: as_text_cell(value) if isinstance(value, str) else value
            for cell in row
            if isinstance(cell, Cell)
            for key, value in cell.fields.items()
        }
        for row in rows
    ]
    records, file = list(filter(None, records)), StringIO()
    writer = csv.DictWriter(file, list(dict.fromkeys(key for record in records for key in record)))
    writer.writeheader()
    writer.writerows(records)
    return file.getvalue()


_TEXT_FORMATS = {".md": _markdown, ".csv": _csv, ".tex": latex}
