"""`kairos compare`: paired differences between two agents or two runs."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from kairos.cli.main import new_app
from kairos.core.blocks import Alert, Row, Table, Verdict, number, percent
from kairos.leaderboard.comparison import Comparison, Difference, Side, compare
from kairos.reports.terminal import print_blocks
from kairos.reports.wording import bound, p_value

app = new_app()


@app.command()
def compare_sides(
    a: Annotated[str, typer.Argument(help="A run's folder, RUN:AGENT, or RUN/earlier-results-N/AGENT.")],
    b: Annotated[str, typer.Argument(help="The other, in the same form.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON, in fractions.")] = False,
) -> None:
    """Give B's figures minus A's on the questions that both hold, with 95% intervals."""
    first, second = Side.parse(a), Side.parse(b)
    result = compare(first, second)
    if as_json:
        print(json.dumps({"format": 1, "first": first.label, "second": second.label, **asdict(result)}, indent=2))
        return
    print(f"A: {first.label}\nB: {second.label}")
    columns = ["A", "B", "B − A", "Test"]
    headline: list[Row] = [[row.among, *_cells(row)] for row in result.columns]
    detail: list[Row] = [[row.part, row.among, *_cells(row)] for row in result.differences]
    print_blocks(
        [
            Table("Headline figures on shared questions", ["", *columns], headline, in_terminal=True),
            Table("Accuracy on shared questions", ["Part", "Among", *columns], detail, in_terminal=True),
            Verdict(_verdict(result)),
            *map(Alert, result.warnings),
        ]
    )


def _cells(row: Difference) -> Row:
    test = p_value(row.change["p"] or 0.0)
    if row.unit == "number":
        return [f"{row.first:.2f}", f"{row.second:.2f}", number(row.change, form="+.2f"), test]
    return [f"{row.first:.1%}", f"{row.second:.1%}", percent(row.change, signed=True), test]


def _verdict(result: Comparison) -> str:
    alike = f"A and B cannot be told apart; their accuracies differ by under {bound(result.differences[0].change)}."
    found = " ".join(result.findings()) or alike
    return f"{found} This allows for the number of headline figures; the tables' p-values do not."
