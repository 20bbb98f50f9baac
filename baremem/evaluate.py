"""`python -m baremem.evaluate`, the same as `kairos baremem evaluate`."""

from baremem.cli import evaluate_app
from kairos.cli.main import launch

if __name__ == "__main__":
    launch(evaluate_app)
