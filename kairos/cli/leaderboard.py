"""`kairos leaderboard`: runs side by side, in a page or a table."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kairos.cli.flags import Figures
from kairos.cli.main import new_app
from kairos.errors import KairosError
from kairos.leaderboard.board import Board
from kairos.leaderboard.entries import find_entries, renamed
from kairos.leaderboard.export import export_summaries
from kairos.leaderboard.layout import write_board
from kairos.leaderboard.published import load_published
from kairos.reports.formats import check_ending

app = new_app()


@app.command()
def leaderboard(
    folders: Annotated[list[Path], typer.Argument(help="Runs, or folders with runs beneath them.")],
    out: Annotated[Path, typer.Option(help="An .html, .md, .csv or .tex table, or a .pdf or .svg figure.")] = Path(
        "leaderboard.html"
    ),
    published: Annotated[bool, typer.Option("--published", help="Add the papers' figures, marked as such.")] = False,
    summaries: Annotated[
        Path | None, typer.Option(help="Also copy the manifests and summaries here, without local paths or addresses.")
    ] = None,
    rank_by: Annotated[
        str, typer.Option(help="The column to rank by, such as social_accuracy.  [default: the first]")
    ] = "",
    columns: Annotated[
        str, typer.Option(help="Only these, as in adoption,gap.  [default: all, or three in LaTeX and figures]")
    ] = "",
    rename: Annotated[
        list[str] | None, typer.Option(help="Show a model or an agent under another name, as OLD=NEW. Repeatable.")
    ] = None,
    figures: Figures = None,
) -> None:
    """Rank models and agents. Runs whose data or settings differ get separate tables, which say why."""
    check_ending(out)
    found = find_entries(folders)
    if not found.entries:
        raise KairosError(f"There are no results to list. {' '.join(found.left_out)}")
    for sentence in found.left_out:
        print(f"WARNING: left out {sentence}", file=sys.stderr)
    board = Board.of(renamed(found, rename or ()), load_published() if published else (), rank_by)
    if summaries:
        export_summaries(found.entries, folders, summaries)
    paths = write_board(board, out, [name for name in columns.split(",") if name.strip()], figures)
    for group in board.groups if out.suffix.lower() in (".tex", ".pdf", ".svg") else ():  # These do not show them.
        for text in dict.fromkeys(f"{group.names[each]}. {text}" for each in group.entries for text in each.warnings()):
            print(f"WARNING: {text}", file=sys.stderr)
    for group in board.groups:
        unfinished = sum(bool(entry.summary.pending) for entry in group.entries)
        pending = f", {unfinished} unfinished" if unfinished else ""
        apart = f" Kept apart: {'; '.join(group.apart)}." if group.apart else ""
        print(f"{group.title}: {len(group.entries)} row(s){pending}.{apart}")
    print(f"Leaderboard: {', '.join(map(str, paths))}")
