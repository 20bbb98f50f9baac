"""`kairos stress`."""

from kairos.cli.protocols import run_command

app = run_command(
    "stress",
    "Play agents through betrayal, blackout, drift, churn, collusion and specialists, under feedback that is late, "
    "sparse, wrong or absent, and write the report. --limit is the length of a stream. Try --model simulated. "
    "On an existing --out, flags left out keep their values.",
    inherit=True,
)
