"""Running from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kairos.agents.spec import Named
from kairos.models.prices import one_budget
from kairos.reports.run import write_report
from kairos.runs.experiment import run_experiment
from kairos.storage.folder import RunFolder


def run(
    out: str | Path,
    *,
    protocol: str = "kairos",
    agents: Sequence[Named] | None = None,
    report: bool = True,
    **settings: Any,
) -> dict[str, dict[str, Any]]:
    """Build, evaluate and report, resuming whatever `out` holds. Return each agent's summary.

    `settings` are the command line's flags, with underscores. `model` may also be a `Model`. An agent is a name or a
    class, or a pair of that and its options.
    """
    with one_budget():
        summaries = run_experiment(out, protocol, agents, settings)
    if report and summaries:
        write_report(RunFolder(out))
    return {agent: summary.tree for agent, summary in summaries.items()}
