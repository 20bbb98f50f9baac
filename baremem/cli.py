"""`kairos baremem`."""

from baremem.pools.cli import app as pool_app
from kairos.cli.main import new_app
from kairos.cli.protocols import build_command, evaluate_command, run_command

evaluate_app = evaluate_command("baremem")
team_app = run_command("team", "team")

app = new_app("BaRe-Mem: a reliability memory that steers attention and knows when not to listen.", group=True)
app.add_typer(run_command("baremem"))
app.add_typer(evaluate_app)
app.add_typer(team_app)
app.add_typer(pool_app, name="pool")
app.add_typer(build_command("baremem", "Build the streams without evaluating an agent."))
