"""`kairos baremem`."""

from kairos.cli.main import new_app
from kairos.cli.protocols import build_command, run_command

evaluate_app = run_command(
    "baremem",
    "Play streams of questions under more and more misleading advice, and write the report. "
    "On an existing --out, flags left out keep their values.",
    inherit=True,
)

app = new_app("BaRe-Mem: a reliability memory that steers attention and knows when not to listen.", group=True)
app.add_typer(evaluate_app)
app.add_typer(build_command("baremem", "Build the streams without evaluating an agent."))
