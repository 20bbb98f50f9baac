"""`kairos pressure`: run a pressure file, list the shipped ones, or copy one to edit."""

from pathlib import Path
from typing import Annotated

import typer

from kairos.cli.flags import with_flags
from kairos.cli.main import new_app
from kairos.cli.protocols import AgentNames, Out, default_folder, execute, setting_groups
from kairos.errors import KairosError
from kairos.protocols.pressure.file import SHIPPED, read_pressure
from kairos.protocols.pressure.protocol import Pressure
from kairos.storage.yaml_files import find_named

app = new_app()


@app.command(help=Pressure.__doc__)
@with_flags(*setting_groups("pressure"))
def pressure(
    given: dict[str, object],
    file: Annotated[str, typer.Argument(help=f"A YAML file, or one of: {', '.join(SHIPPED)}.")] = "two-sided",
    out: Out = None,
    agent: AgentNames = None,
    list_files: Annotated[bool, typer.Option("--list", help="Name the shipped files, and stop.")] = False,
    copy_to: Annotated[Path | None, typer.Option(help="Copy the file here to edit it, and stop.")] = None,
) -> None:
    if list_files:
        for name in SHIPPED:
            print(f"{name:14}{read_pressure(str(SHIPPED[name])).description}")
    elif copy_to:
        text = find_named("pressure file", file, SHIPPED).read_bytes()
        if copy_to.exists():
            raise KairosError(f"{copy_to} exists, and is not overwritten. Give --copy-to a new name.")
        copy_to.parent.mkdir(parents=True, exist_ok=True)
        copy_to.write_bytes(text)
        print(f"Wrote {copy_to}. Next: kairos pressure {copy_to} --dry-run")
    else:
        folder = default_folder("pressure", given)
        named = folder.with_name(folder.name.replace("pressure", Path(file).stem, 1))
        execute(out or named, "pressure", agent, {**given, "pressure": file})
