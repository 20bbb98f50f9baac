"""Write blocks as one self-contained HTML page."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from kairos.core.blocks import Block
from kairos.reports.canvas import chart_png, write_charts
from kairos.reports.transcripts import turns
from kairos.storage.files import replacing


def write_page(path: Path, title: str, subtitle: str, blocks: Sequence[Block], figures: Path | None = None) -> None:
    """`figures` is a folder for the charts as a paper takes them."""
    environment = Environment(
        loader=PackageLoader("kairos.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["png"] = lambda chart: base64.b64encode(chart_png(chart)).decode()
    environment.filters["turns"] = turns
    with replacing(path) as file:
        for text in environment.get_template("page.html").generate(title=title, subtitle=subtitle, blocks=blocks):
            file.write(text.encode(errors="replace"))
    if figures:
        write_charts(blocks, figures)
