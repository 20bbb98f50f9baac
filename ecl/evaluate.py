"""`python -m ecl.evaluate`, the same as `kairos ecl evaluate`."""

from ecl.cli import evaluate_app
from kairos.cli.main import launch

if __name__ == "__main__":
    launch(evaluate_app)
