"""Draw a chart for a page, or for a paper's column with its data beside it."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

from kairos.core.blocks import Block, Chart
from kairos.errors import KairosError
from kairos.reports.charts import COLUMN_INCHES, recording
from kairos.storage.files import replacing, write_text
from kairos.storage.spreadsheets import as_text_cell

VECTOR_ENDINGS = ".pdf", ".svg"
_STYLE = {
    "text.parse_math": False,  # A dollar sign in a category's name must not start a formula.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e9ed",
    "hatch.linewidth": 0.6,
}
_IN_PRINT = {
    **dict.fromkeys(("font.size", "axes.titlesize"), 8),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 7),
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "kairos",
}


@contextmanager
def _drawn(chart: Chart, size: tuple[float, float], style: dict[str, Any]) -> Iterator[Any]:
    import seaborn
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with seaborn.axes_style("whitegrid"), seaborn.color_palette("colorblind"), rc_context(_STYLE | style):
        figure = Figure(figsize=size, layout="constrained")
        chart.draw(figure)
        yield figure


def chart_png(chart: Chart) -> bytes:
    with _drawn(chart, chart.size, {}) as figure:
        figure.savefig(image := BytesIO(), format="png", dpi=130)
    return image.getvalue()


def write_chart(chart: Chart, *paths: Path) -> None:
    """Each path's ending names its format. The numbers go to a file like the first, that ends in `.data.csv`."""
    with recording() as rows, _drawn(chart, (COLUMN_INCHES, 0.75 * chart.size[1]), _IN_PRINT) as figure:
        for path in paths:
            ending = path.suffix.lower()[1:]
            with replacing(path) as file:
                figure.savefig(file, format=ending, metadata={"CreationDate" if ending == "pdf" else "Date": None})
    writer = csv.DictWriter(text := StringIO(), list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({k: as_text_cell(v) if isinstance(v, str) else v for k, v in row.items()} for row in rows)
    write_text(paths[0].with_suffix(".data.csv"), text.getvalue())


def write_charts(blocks: Sequence[Block], folder: Path) -> None:
    """Each as PDF and SVG, under its title."""
    if folder.is_file():
        raise KairosError(f"{folder} is a file. Give --figures a folder.")
    names: list[str] = []
    for chart in (block for block in blocks if isinstance(block, Chart)):
        names.append(name := "-".join(re.findall(r"[^\W_]+", chart.title.lower()))[:80])
        name += f"-{names.count(name)}" * (names.count(name) > 1)
        write_chart(chart, *(folder / f"{name}{ending}" for ending in VECTOR_ENDINGS))
    print(f"Figures: {len(names)} in {folder}, each as PDF and SVG with its data.")
