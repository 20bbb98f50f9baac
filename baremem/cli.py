"""`kairos baremem`."""

from baremem.pools.cli import app as pool_app
from kairos.cli.main import new_app
from kairos.cli.protocols import build_command, run_command

evaluate_app = run_command(
    "baremem",
    "Play streams of questions under more and more misleading advice, and write the report. "
    "On an existing --out, flags left out keep their values.",
    inherit=True,
)
team_app = run_command(
    "team",
    "Route sub-tasks to workers by BaRe-Mem, by success counts and at random, and write the report. "
    "--model is the lead; with --model simulated, nothing else is needed.",
    inherit=True,
)
team_app.registered_commands[0].name = "team"

app = new_app("BaRe-Mem: a reliability memory that steers attention and knows when not to listen.", group=True)
app.add_typer(evaluate_app)
app.add_typer(team_app)
app.add_typer(pool_app, name="pool")
app.add_typer(build_command("baremem", "Build the streams without evaluating an agent."))
