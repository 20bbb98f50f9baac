"""Tables for a paper: booktabs, one line a row."""

from collections.abc import Sequence
from textwrap import wrap

from kairos.core.blocks import Alert, Block, Cell, Heading, Table, Text

_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "−": "$-$", "–": "--", "“": "``", "”": "''", "′": "$'$"},
        # At the start of a row, these would be read as arguments of the line break before it.
        **{"[": "{[}", "]": "{]}", "*": "{*}"},
    }
)
_HEADER_CHARACTERS = 16
_WITH_INTERVAL = r"r@{\,}l"


def latex(title: str, subtitle: str, blocks: Sequence[Block]) -> str:
    """Each table is a float with its note as the caption. All other text is kept as comments."""
    lines, section = [r"% Needs \usepackage{booktabs}."], title
    for block in blocks:
        if isinstance(block, Table):
            lines += _table(block, " ".join(filter(None, [f"{block.title or section}.", block.note])))
        elif isinstance(block, Heading | Text | Alert):
            section = block.text if isinstance(block, Heading) else section
            lines.append(f"% {'Warning. ' * isinstance(block, Alert)}{_escaped(block.text)}")
    return "\n".join(lines) + "\n"


def _table(table: Table, caption: str) -> list[str]:
    """Intervals get a column of their own, so that the values line up."""
    columns = [[cell for cell in each if isinstance(cell, Cell)] for each in zip(*table.rows, strict=True)]
    forms = [
        _WITH_INTERVAL if any(c.detail for c in cells) else "r" if any(c.value is not None for c in cells) else "l"
        for cells in columns
    ]
    return [
        r"\begin{table*}",
        r"\centering\small",
        r"\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{6pt}",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\begin{{tabular}}{{{''.join(forms)}}}",
        r"\toprule",
        " & ".join(map(_header, table.columns, forms)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_cell, row, forms)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
        "",
    ]


def _header(name: str, form: str) -> str:
    side, lines = form if len(form) == 1 else "c", wrap(name, _HEADER_CHARACTERS, break_long_words=False)
    text = r"\\".join(map(_escaped, lines))
    text = rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}" if len(lines) > 1 else text
    return rf"\multicolumn{{2}}{{c}}{{{text}}}" if form == _WITH_INTERVAL else text


def _cell(given: str | Cell, form: str) -> str:
    cell = Cell(given) if isinstance(given, str) else given
    text, detail = (
        _escaped(each if cell.value is None else each.replace("-", "−")) for each in (cell.text, cell.detail)
    )
    text = rf"\textbf{{{text}}}" if cell.strong else text
    return rf"{text} & {{\scriptsize {detail}}}" if form == _WITH_INTERVAL else text


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)
