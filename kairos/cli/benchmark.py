"""`kairos run`, `kairos build` and `kairos evaluate`."""

from kairos.cli.protocols import build_command, evaluate_command, run_command

run_app = run_command("kairos")
build_app = build_command("kairos", "Build a KAIROS benchmark from a model's own beliefs.")
evaluate_app = evaluate_command("kairos")
