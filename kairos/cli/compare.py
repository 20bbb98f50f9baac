"""`kairos compare`: paired differences between two agents or two runs."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from kairos.cli.main import new_app
from kairos.core.blocks import Alert, Cell, Table, Verdict, percent
from kairos.leaderboard.comparison import Difference, Side, compare
from kairos.metrics.intervals import direction
from kairos.reports.terminal import print_blocks
from kairos.reports.wording import p_value

app = new_app()
_FINDINGS = {1: "B is more accurate", -1: "A is more accurate", 0: "A and B cannot be told apart"}


@app.command()
def compare_sides(
    a: Annotated[str, typer.Argument(help="A run's folder, or RUN:AGENT if it has several agents.")],
    b: Annotated[str, typer.Argument(help="The other, in the same form.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON, in fractions.")] = False,
) -> None:
    """Give B's accuracy minus A's on the questions that both answered, with 95% intervals."""
    first, second = Side.parse(a), Side.parse(b)
    result = compare(first, second)
    if as_json:
        print(json.dumps({"format": 1, "first": first.label, "second": second.label, **asdict(result)}, indent=2))
        return
    print(f"A: {first.label}\nB: {second.label}")
    columns = ["Part", "Among", "A", "B", "B − A (points)", "Test"]
    table = Table("Accuracy on shared questions", columns, list(map(_row, result.differences)), in_terminal=True)
    print_blocks([table, Verdict(_verdict(result.differences[0])), *map(Alert, result.warnings)])


def _row(row: Difference) -> list[str | Cell]:
    chance = p_value(row.change["p"] or 0.0)
    return [row.part, row.among, f"{row.first:.1%}", f"{row.second:.1%}", percent(row.change, signed=True), chance]


def _verdict(overall: Difference) -> str:
    finding = _FINDINGS[direction(overall.change)]
    return f"Over the part “{overall.part}”, {finding}. The other rows' p-values are not corrected for their number."
