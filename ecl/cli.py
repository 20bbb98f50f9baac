"""`kairos ecl build` and `kairos ecl evaluate`."""

from kairos.cli.main import new_app
from kairos.cli.protocols import build_command, run_command

build_app = build_command("ecl", "Build ECL's episodes under the normal, Flip and All-Wrong tests.")
evaluate_app = run_command("ecl", "Run agents under ECL's tests, building first if need be, and report.", inherit=True)

app = new_app("Test whether an agent learns whom to trust, or only copies.", group=True)
app.registered_commands += build_app.registered_commands
for command in evaluate_app.registered_commands:
    app.command("evaluate", help=command.help)(command.callback)  # type: ignore[type-var]
