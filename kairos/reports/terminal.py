"""Print a report's verdicts, main tables and alerts."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from kairos.core.blocks import Alert, Block, Cell, Table, Verdict

_PIPED_WIDTH = 160


def print_blocks(blocks: Sequence[Block]) -> None:
    console = Console() if Console().is_terminal else Console(width=_PIPED_WIDTH)
    for block in blocks:
        if isinstance(block, Table) and block.in_terminal:
            console.print(_table(block, console.width))
    for block in blocks:
        if isinstance(block, Verdict):
            subject = f"{block.subject}: " if block.subject else ""
            console.print(RichText.assemble((subject, "bold"), block.text), soft_wrap=True)
    for block in blocks:
        if isinstance(block, Alert):
            Console(stderr=True).print(RichText(f"WARNING: {block.text}", style="bold red"), soft_wrap=True)


def _table(block: Table, width: int) -> RichTable:
    table = RichTable(title=RichText(block.title), title_justify="left", box=box.SIMPLE_HEAD)
    for column in block.columns:
        table.add_column(RichText(column), overflow="fold")
    gap = " " if 32 * len(block.columns) <= width else "\n"
    for row in block.rows:
        cells = [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]
        table.add_row(*(RichText.assemble(c.text, (gap + c.detail if c.detail else "", "dim")) for c in cells))
    return table
