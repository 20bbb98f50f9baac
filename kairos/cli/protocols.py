"""The commands that every protocol gets: build, run, and evaluate."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from kairos.agents.decoding import Decoding
from kairos.cli.flags import with_flags
from kairos.cli.main import new_app
from kairos.core.blocks import Alert
from kairos.core.plan import Plan
from kairos.errors import IncompleteError
from kairos.models.settings import ModelSettings, Runtime
from kairos.questions.settings import DataSettings
from kairos.registry import registry
from kairos.reports.warnings import leak_warnings, run_warnings
from kairos.runs.experiment import run_experiment
from kairos.runs.summaries import blind_floors
from kairos.settings import Settings
from kairos.storage.folder import RunFolder

Out = Annotated[Path | None, typer.Option(help="The run's folder.  [default: runs/PROTOCOL-MODEL]", show_default=False)]
AgentNames = Annotated[
    list[str] | None,
    typer.Option("--agent", help="An agent, or NAME:key=value,key=value. Repeat for several.", show_default=False),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show a prompt and the request and token counts, and stop.")]
_INHERITS = " On an existing --out, flags left out keep their values."


def build_command(protocol: str, help: str) -> typer.Typer:
    app = new_app()

    @app.command(help=help)
    @with_flags(*setting_groups(protocol))
    def build(given: dict[str, object], out: Out = None, dry_run: DryRun = False) -> None:
        execute(out or default_folder(protocol, given), protocol, [], given, dry_run=dry_run)

    return app


def run_command(protocol: str, name: str = "run") -> typer.Typer:
    """Build if need be, evaluate, and report."""
    app, protocol_type = new_app(), registry().load("protocols", protocol)
    inherit = protocol_type.inherits_flags

    @app.command(name, help=f"{protocol_type.__doc__ or ''}{_INHERITS * inherit}")
    @with_flags(*setting_groups(protocol))
    def run(given: dict[str, object], out: Out = None, agent: AgentNames = None, dry_run: DryRun = False) -> None:
        execute(out or default_folder(protocol, given), protocol, agent, given, inherit=inherit, dry_run=dry_run)

    return app


def execute(
    out: Path,
    protocol: str | None,
    agents: list[str] | None,
    given: dict[str, object],
    *,
    inherit: bool = False,
    dry_run: bool = False,
) -> None:
    folder = RunFolder(out)
    # "a,b" names two agents, unless the comma separates one agent's options.
    names = agents and [name for given_names in agents for name in re.split(r",(?![^,:]*=)", given_names)]
    try:
        run_experiment(out, protocol, names, given, inherit=inherit, dry_run=dry_run)
    except KeyboardInterrupt:
        print("\nStopped. Every finished reply is saved; run the same command to go on.", file=sys.stderr)
        raise
    except IncompleteError:
        if not dry_run and folder.manifest_path.exists() and folder.agents():
            show_results(folder)
        raise
    if dry_run:
        return
    if agents == []:
        _print_notes(folder)
        _print_checks(folder)
        print(f"Built {folder.episode_count()} episodes in {out}. Next: kairos evaluate {out}")
    else:
        show_results(folder)


def show_results(folder: RunFolder) -> None:
    from kairos.reports.run import write_report

    _print_notes(folder)
    write_report(folder, show=True)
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
    for name, usage in {"": manifest.usage, **manifest.other_usage}.items():
        read, written = usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0)
        if usage:
            print(f"Tokens{name and ' of '}{name}: {read:,} in prompts, {written:,} generated.")


def setting_groups(protocol: str) -> list[type[Settings]]:
    return [ModelSettings, DataSettings, registry().load("protocols", protocol).settings_type, Decoding, Runtime]


def default_folder(protocol: str, given: dict[str, object]) -> Path:
    model = Path(str(given.get("model", ModelSettings().model))).name
    name = registry().load("protocols", protocol).default_out.format(protocol=protocol, model=model)
    return Path("runs") / re.sub(r"[^\w.-]", "-", name)
