"""`kairos ecl run`, `build` and `evaluate`."""

from kairos.cli.main import new_app
from kairos.cli.protocols import build_command, evaluate_command, run_command

build_app = build_command("ecl", "Build ECL's episodes under the normal, Flip and All-Wrong tests.")
evaluate_app = evaluate_command("ecl")

app = new_app("Test whether an agent learns whom to trust, or only copies.", group=True)
app.add_typer(run_command("ecl"))
app.add_typer(build_app)
app.add_typer(evaluate_app)
