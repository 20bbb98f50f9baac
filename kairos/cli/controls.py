"""`kairos competence` and `kairos group-size`."""

from kairos.cli.protocols import run_command

competence_app = run_command("competence", "Cross a peer's rapport with its competence, and set one against the other.")
group_size_app = run_command("group-size", "Sweep the number of opposing peers, with and without one ally.")
