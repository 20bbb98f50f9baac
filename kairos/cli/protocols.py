"""The commands that every protocol gets: build, run, and evaluate."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from kairos.agents.decoding import Decoding
from kairos.agents.spec import split_agents
from kairos.agents.system_prompts import Variants
from kairos.cli.flags import with_flags
from kairos.cli.main import new_app
from kairos.core.blocks import Alert
from kairos.core.plan import Plan
from kairos.errors import IncompleteError, KairosError
from kairos.models.settings import ModelSettings, Runtime
from kairos.planning.settings import Preview
from kairos.questions.settings import DataSettings
from kairos.registry import registry
from kairos.reports.spending import spending_sentences
from kairos.reports.warnings import leak_warnings, run_warnings
from kairos.runs.experiment import open_experiment
from kairos.runs.summaries import blind_floors
from kairos.settings import Settings
from kairos.storage.folder import RunFolder

Out = Annotated[Path | None, typer.Option(help="The run's folder.  [default: runs/PROTOCOL-MODEL]")]
AgentNames = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        help="A name from `kairos agents`, or FILE.py:Class; either may end in :key=value,key=value. "
        "Repeat for several.  [default: the protocol's own]",
        rich_help_panel=Variants.flag_heading,
    ),
]
_INHERITS = " On an existing --out, flags left out keep their values."


def build_command(protocol: str, help: str) -> typer.Typer:
    app = new_app()

    @app.command(help=help)
    @with_flags(*(group for group in setting_groups(protocol) if group is not Variants))
    def build(given: dict[str, object], out: Out = None) -> None:
        execute(out or default_folder(protocol, given), protocol, [], given)

    return app


def run_command(protocol: str, name: str = "run") -> typer.Typer:
    """Build if need be, evaluate, and report."""
    app, protocol_type = new_app(), registry().load("protocols", protocol)
    inherit = protocol_type.inherits_flags

    @app.command(name, help=f"{protocol_type.__doc__ or ''}{_INHERITS * inherit}")
    @with_flags(*setting_groups(protocol))
    def run(given: dict[str, object], out: Out = None, agent: AgentNames = None) -> None:
        execute(out or default_folder(protocol, given), protocol, agent, given, inherit=inherit)

    return app


def evaluate_command(protocol: str) -> typer.Typer:
    app = new_app()

    @app.command()
    @with_flags(*setting_groups(protocol))
    def evaluate(
        given: dict[str, object],
        folder: Annotated[Path | None, typer.Argument(help="An existing run, of any protocol.")] = None,
        out: Out = None,
        agent: AgentNames = None,
    ) -> None:
        """Run agents on a run, whose settings stand for the flags that are left out. A new --out is built first."""
        if folder and out:
            raise KairosError("Give the run's folder once, as the argument or as --out.")
        path = folder or out or default_folder(protocol, given)
        execute(path, None if folder else protocol, agent, given, inherit=True)

    return app


def execute(
    out: Path, protocol: str | None, agents: list[str] | None, given: dict[str, object], *, inherit: bool = False
) -> None:
    folder, preview = RunFolder(out), Preview.from_flags(given)
    values = {key: value for key, value in given.items() if key not in Preview.model_fields}
    names = agents and [name for text in agents for name in split_agents(text)]
    try:
        with open_experiment(out, protocol, names, values, inherit=inherit) as experiment:
            if preview.wanted:
                from kairos.planning.forecast import forecast
                from kairos.planning.printing import print_forecasts, print_prompts

                print_prompts(found := forecast(experiment, preview))
                return print_forecasts([found], preview)
            experiment.run()
    except KeyboardInterrupt:
        print("\nStopped. Every finished reply is saved; run the same command to go on.", file=sys.stderr)
        raise
    except IncompleteError:
        if not preview.wanted and folder.manifest_path.exists():
            show_results(folder) if folder.agents() else print(*spending_sentences(folder.manifest()), sep="\n")
        raise
    if agents != []:
        return show_results(folder)
    _print_notes(folder)
    _print_checks(folder)
    return print(f"Built {folder.episode_count()} episodes in {out}. Next: kairos evaluate {out}")


def show_results(folder: RunFolder, figures: Path | None = None) -> None:
    from kairos.reports.run import write_report

    _print_notes(folder)
    write_report(folder, show=True, figures=figures)
    print(f"Report: {folder.report_path}")


def _print_checks(folder: RunFolder) -> None:
    """What a user should know of a build before paying for its evaluation."""
    from kairos.reports.tables import floor_table
    from kairos.reports.terminal import print_blocks

    protocol = Plan.stored(manifest := folder.manifest()).protocol
    floors = blind_floors(folder, protocol)
    warnings = [*run_warnings(manifest), *protocol.warnings(), *leak_warnings(floors)]
    print_blocks([*([floor_table(floors)] if floors else []), *map(Alert, warnings)])


def _print_notes(folder: RunFolder) -> None:
    manifest = folder.manifest()
    model = f"Model: {manifest.model_name}. " * Plan.stored(manifest).protocol.asks_model
    print(f"{model}Data: {manifest.data.name or manifest.settings['data']}.")
    for note in manifest.notes:
        print(f"Note: {note}")
    for sentence in spending_sentences(manifest):
        print(sentence)


def setting_groups(protocol: str) -> list[type[Settings]]:
    own = registry().load("protocols", protocol).settings_type
    return [ModelSettings, DataSettings, own, Variants, Decoding, Preview, Runtime]


def default_folder(protocol: str, given: dict[str, object]) -> Path:
    model = Path(str(given.get("model", ModelSettings().model))).name
    name = registry().load("protocols", protocol).default_out.format(protocol=protocol, model=model)
    return Path("runs") / re.sub(r"[^\w.-]", "-", name)
