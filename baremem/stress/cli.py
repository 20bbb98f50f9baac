"""`kairos stress`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from baremem.stress.settings import StressSettings
from kairos.agents.decoding import Decoding
from kairos.cli.flags import with_flags
from kairos.cli.main import new_app
from kairos.cli.protocols import AgentNames, DryRun, execute
from kairos.models.aliases import served_name
from kairos.models.settings import ModelSettings, Runtime
from kairos.questions.settings import DataSettings
from kairos.storage.folder import RunFolder

_SERVED_AGENTS = ["solo", "peers", "ecl-explicit", "baremem-adaptive-served"]

app = new_app()


@app.command()
@with_flags(ModelSettings, DataSettings, StressSettings, Decoding, Runtime)
def stress(
    given: dict[str, Any],
    out: Annotated[Path, typer.Option(help="The run's folder.")] = Path("runs/stress"),
    agent: AgentNames = None,
    dry_run: DryRun = False,
) -> None:
    """Play agents through betrayal, blackout, drift, churn, collusion and specialists, under feedback that is late,
    sparse, wrong or absent, and write the report. Try --model simulated.

    --limit is the length of a stream. On an existing --out, flags left out keep their values.
    """
    stored = RunFolder(out).stored_settings()
    if agent is None and served_name((stored | given).get("model", "")):
        agent = _SERVED_AGENTS
    execute(out, "stress", agent, given, inherit=True, dry_run=dry_run)
