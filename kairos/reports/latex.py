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
_HEADER_CHARACTERS = 14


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
    is_figure = [
        any(isinstance(cell, Cell) and cell.value is not None for cell in each)
        for each in zip(*table.rows, strict=True)
    ]
    sides = ["r" if each else "l" for each in is_figure]
    headers = [_header(name, side) for name, side in zip(table.columns, sides, strict=True)]
    return [
        r"\begin{table*}",
        r"\centering\small",
        r"\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}",
        r"\toprule",
        " & ".join(headers) + r" \\",
        r"\midrule",
        *(" & ".join(map(_cell, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
        "",
    ]


def _header(name: str, side: str) -> str:
    first, *more = map(_escaped, wrap(name, _HEADER_CHARACTERS, break_long_words=False) or [""])
    stacked = r"\\".join([first, *more])
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}" if more else first


def _cell(cell: str | Cell) -> str:
    if isinstance(cell, str):
        return _escaped(cell)
    text, detail = (
        _escaped(each if cell.value is None else each.replace("-", "−")) for each in (cell.text, cell.detail)
    )
    text = rf"\textbf{{{text}}}" if cell.strong else text
    return rf"{text} {{\scriptsize {detail}}}" if detail else text


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)
