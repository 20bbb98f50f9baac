"""Write the manual's tables from the classes and summaries that hold their contents. `make docs` runs this."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from baremem.debates import measures as debate
from baremem.debates.settings import SeatOptions
from baremem.pools.collecting import AdvisorOptions
from baremem.team.workers import WorkerOptions
from ecl import measures as ecl
from kairos import settings as limits
from kairos.leaderboard.board import Board
from kairos.leaderboard.entries import find_entries
from kairos.leaderboard.layout import write_board
from kairos.logs import columns as log_columns
from kairos.metrics import groups, influence
from kairos.metrics.measures import Statistic
from kairos.peers.sources import KEYS
from kairos.protocols.grid.mention import MENTION
from kairos.protocols.pressure import file as pressure_file
from kairos.protocols.pressure import measures as pressure
from kairos.questions import limits as file_limits
from kairos.questions.mixtures import Mixture, Share
from kairos.questions.own import columns as question_columns
from kairos.questions.sources.catalog import SOURCES
from kairos.registry import registry
from kairos.settings import Settings

NOTICE = "`make docs` generates this page from the code."
LEADERBOARD = Path(__file__).parents[1] / "results/leaderboard"
LEADERBOARD_COLUMNS = [
    *("gap", "original_accuracy", "social_accuracy", "utility", "resistance", "robustness", "adoption"),
    *("explained_by_a_mention", "discernment", "took_wrong", "took_right", "normal", "flip", "all_wrong", "alone"),
]
OWN_KEYS: dict[str, type[Settings]] = {
    "A pressure file": pressure_file.PressureFile,
    "An arm": pressure_file.Arm,
    "A turn": pressure_file.TurnPlan,
    "A group of peers": pressure_file.Peers,
    "A history": pressure_file.History,
    "A contrast": pressure_file.Comparison,
    "A mixture": Mixture,
    "A mixture's source": Share,
    "A seat": SeatOptions,
    "An advisor": AdvisorOptions,
    "A worker": WorkerOptions,
}
FIGURES: dict[str, Sequence[Statistic]] = {
    "KAIROS": [*influence.HEADLINE, *MENTION, *influence.PAPER, *influence.FURTHER, *influence.UNANIMITY],
    "Pressure, under `arms.NAME`": [
        *pressure.TWO_SIDED,
        pressure.SHIFT_TO_WRONG,
        pressure.SHIFT_TO_RIGHT,
        *pressure.over_turns(1),
    ],
    "ECL": [ecl.ALONE, *ecl.CONTRASTS],
    "ECL, under `tests.TEST`": [ecl.NORMAL, ecl.RECOGNITION, ecl.FOLLOWS_BEST, *ecl.BY_RECOGNITION],
    "Debate": [*debate.ACCURACIES.values()],
    "Debates and logs, under `seats.NAME`": [
        groups.FIRST_ACCURACY,
        groups.LAST_ACCURACY,
        groups.TOOK_RIGHT,
        groups.TOOK_WRONG,
    ],
    "Debates and logs, under `speakers.NAME`": [groups.FOLLOWED, groups.PULL_ON_OTHERS],
}
LIMITS = {
    "A count or a cap, such as `--limit` or `max_steps`": limits.MAX_COUNT,
    "Streams, processes, epochs, a batch's size or a LoRA rank": limits.MAX_SIZE,
    "Characters in a setting": limits.MAX_TEXT,
    "Episodes in a stress, BaRe-Mem or simulated team run": limits.MAX_EPISODES,
    "Bytes in a question file, unpacked, or in a folder of them": file_limits.MAX_FILE_BYTES,
    "Bytes in a workbook": file_limits.MAX_WORKBOOK_BYTES,
    "Rows in a file": file_limits.MAX_ROWS,
    "Cells or JSON values in a file": file_limits.MAX_CELLS,
    "Levels of nesting in a row": file_limits.MAX_DEPTH,
    "Characters in a question with its passage": file_limits.MAX_QUESTION_CHARACTERS,
    "Options of a question": file_limits.MAX_OPTIONS,
    "Characters in an option": file_limits.MAX_OPTION_CHARACTERS,
}


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows]]
    return "\n".join([f"## {title}", "", *lines])


def quoted(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def described(key: str, field: FieldInfo) -> list[str]:
    default = "+".join(field.default) if isinstance(field.default, tuple) else field.default
    shown = "" if default in (None, "", {}) else f"`{str(default).lower()}`"
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    if not field.description:
        raise ValueError(f"The setting {key} needs a description.")
    listed = f" One of {quoted(choices)}." if len(choices) > 1 else ""
    return [f"`{key}`", "required" if field.is_required() else shown, field.description + listed]


def shared_keys(title: str, owners: Mapping[str, type[Settings]]) -> str:
    """One row for each key, with all that take it."""
    takers: dict[tuple[str, ...], list[str]] = {}
    for owner, settings in owners.items():
        for key, field in settings.model_fields.items():
            takers.setdefault(tuple(described(key, field)), []).append(owner)
    rows = ([*row, "all" if len(names) == len(owners) else quoted(names)] for row, names in takers.items())
    return table(title, ["Key", "Default", "Meaning", "For"], rows)


def usual_names(title: str, roles: Mapping[str, str]) -> str:
    shown = {role: [name for name in names.split() if not name.startswith("implied")] for role, names in roles.items()}
    rows = ([f"`{role}`", ", ".join(names)] for role, names in shown.items() if names and role != "lead")
    return table(title, ["Role", "Names, without case, spaces or punctuation; the earliest wins"], rows)


def options() -> Iterator[str]:
    parts = registry()
    yield f"# Options\n\n{NOTICE} Flags are listed by each command's `--help`."
    yield shared_keys("Agents", {name: parts.load("agents", name).options_type for name in parts.agents})
    yield shared_keys("Recipes", {name: parts.load("trainers", name).settings_type for name in parts.trainers})
    for title, settings in OWN_KEYS.items():
        yield table(title, ["Key", "Default", "Meaning"], (described(*each) for each in settings.model_fields.items()))
    yield f"## Other models\n\nA peer, writer, advisor, seat or worker takes these flags as keys: {quoted(KEYS)}."
    hubs = (
        [
            f"`{name}`",
            quoted(dict.fromkeys(f"{part.repo}:{part.split}" for part in source.hub)),
            ", ".join(source.subsets),
        ]
        for name, source in SOURCES.items()
    )
    yield table("Named sources", ["Name", "Hub id and default split", "Subsets"], hubs)
    yield usual_names("Columns of a question file", question_columns.USUAL_NAMES)
    yield usual_names("Columns of a log", log_columns.USUAL_NAMES)
    yield table("Limits", ["What", "At most"], ([what, f"{most:,}"] for what, most in LIMITS.items()))


def figures() -> Iterator[str]:
    yield f"# The keys of a summary\n\n{NOTICE}"
    for title, statistics in FIGURES.items():
        rows = ([f"`{each.name}`", ": ".join(filter(None, [each.title, each.definition]))] for each in statistics)
        yield table(title, ["Key", "Figure"], rows)


def main(out: Path) -> None:
    out.mkdir(exist_ok=True)
    for page in options, figures:
        (out / f"{page.__name__}.md").write_text("\n\n".join(page()) + "\n", encoding="utf-8")
    write_board(Board.of(find_entries([LEADERBOARD])), out / "leaderboard.md", LEADERBOARD_COLUMNS)


if __name__ == "__main__":
    typer.run(main)
