"""`python -m kairos.evaluate`, the same as `kairos evaluate`."""

from kairos.cli.benchmark import evaluate_app
from kairos.cli.main import launch

if __name__ == "__main__":
    launch(evaluate_app)
