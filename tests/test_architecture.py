"""What exists once, and what stays light. `make lint` checks the direction of imports."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import baremem
import kairos
from kairos.registry import registry

ROOT = Path(__file__).parents[1]


def test_one_runner_makes_trials_and_one_module_makes_intervals():
    sources = {
        path.relative_to(ROOT).as_posix(): path.read_text()
        for package in ("kairos", "ecl", "baremem")
        for path in (ROOT / package).rglob("*.py")
    }
    makers = {name for name, text in sources.items() if re.search(r"\bTrial\(", text)}
    assert makers == {"kairos/runs/runner.py", "baremem/team/figures.py"}  # A team is replayed, with no agent.
    assert {name for name, text in sources.items() if re.search(r"scipy\.(?:special|stats)", text)} == {
        "kairos/metrics/intervals.py"
    }


def test_no_command_s_help_and_no_agent_loads_a_heavy_library():
    program = """
import sys
from kairos.registry import registry
from tests.support.cli import kairos_command
for args in [[], *([name] for name in registry().commands)]:
    code, printed = kairos_command(*args, "--help")
    assert code == 0 and "Usage" in printed, (args, printed)
for part in "agents", "protocols":
    for name in getattr(registry(), part):
        registry().load(part, name)
print(sorted({"torch", "transformers", "datasets", "pandas", "matplotlib"} & sys.modules.keys()))
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.stdout == "[]\n", result.stderr


@pytest.mark.parametrize("package", [kairos, baremem])
def test_every_public_name_exists(package):
    assert [getattr(getattr(package, name), "__name__", name) for name in package.__all__] == package.__all__


def test_the_other_packages_are_found_through_entry_points():
    assert {"ecl", "baremem", "kairos"} <= registry().protocols.keys()
