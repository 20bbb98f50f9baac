"""Running from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kairos.agents.base import Agent
from kairos.reports.run import write_report
from kairos.runs.experiment import run_experiment
from kairos.storage.folder import RunFolder


def run(
    out: str | Path,
    *,
    protocol: str = "kairos",
    agents: Sequence[str | type[Agent]] | None = None,
    report: bool = True,
    **settings: Any,
) -> dict[str, dict[str, Any]]:
    """Build, evaluate and report, resuming whatever `out` holds. Return each agent's summary.

    `settings` are the command line's flags, with underscores. `model` may also be a `Model`.
    """
    summaries = run_experiment(out, protocol, agents, settings)
    if report and summaries:
        write_report(RunFolder(out))
    return {agent: summary.tree for agent, summary in summaries.items()}
