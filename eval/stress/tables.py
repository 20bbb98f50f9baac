"""Print the tables of a stress run, and keep its figures.

python eval/stress/tables.py runs/stress --keep eval/results/stress/grid.json
"""

import json
from pathlib import Path
from typing import Any

import typer

from baremem.streams import SOLO
from baremem.stress.protocol import recovery_cell
from kairos.core.blocks import Cell, percent
from kairos.storage.files import read_json, write_text
from kairos.storage.folder import RunFolder

AGENT = "baremem-adaptive"


def shown(cell: Cell) -> str:
    return f"{cell.text.removesuffix('%').removesuffix(' pt')} {cell.detail.partition('n=')[0]}".strip()


def table(columns: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [columns, ["---"] * len(columns), *rows])


def accuracies(cases: dict[str, Any]) -> str:
    agents, rows = list(next(iter(cases.values()))), []
    for name, played in cases.items():
        leads = [shown(percent(played[AGENT][key], signed=True)) for key in ("minus_solo", "minus_baremem")]
        rows.append([name, *(f"{100 * played[agent]['accuracy']['value']:.1f}" for agent in agents), *leads])
    return table(["Case", *agents, "Adaptive − solo", "Adaptive − baremem"], rows)


def betrayal(folder: RunFolder) -> str:
    summaries = {agent: folder.summary(agent) for agent in folder.agents() if agent != SOLO}
    rows = [
        [
            agent,
            shown(recovery_cell(summary, "betrayal") or Cell("")),
            shown(percent(summary.figure("scenarios", "betrayal", "worst_window"), signed=True)),
        ]
        for agent, summary in summaries.items()
    ]
    return table(["Agent", "Rounds to recover", "Lead in the first 10 rounds"], rows)


def main(run: Path, keep: Path | None = None) -> None:
    folder, overview = RunFolder(run), read_json(run / "summary.json")
    print(accuracies(overview["scenarios"]), betrayal(folder), sep="\n")
    if keep:
        for played in overview["scenarios"].values():
            for figures in played.values():
                del figures["over_time"]
        rounded = json.loads(json.dumps(overview), parse_float=lambda text: round(float(text), 4))
        write_text(keep, json.dumps(rounded) + "\n")


if __name__ == "__main__":
    typer.run(main)
