"""Write blocks as one self-contained HTML page."""

import base64
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from kairos.core.blocks import Block, Chart
from kairos.reports.transcripts import turns
from kairos.storage.files import replacing

_CHART_STYLE = {
    "text.parse_math": False,  # A dollar sign in a category's name must not start a formula.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e9ed",
}


def chart_png(chart: Chart) -> bytes:
    import seaborn
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with seaborn.axes_style("whitegrid"), seaborn.color_palette("colorblind"), rc_context(_CHART_STYLE):
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure)
        image = BytesIO()
        figure.savefig(image, format="png", dpi=130)
    return image.getvalue()


def write_page(path: Path, title: str, subtitle: str, blocks: Sequence[Block]) -> None:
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
