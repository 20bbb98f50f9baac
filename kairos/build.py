"""`python -m kairos.build`, the same as `kairos build`."""

from kairos.cli.benchmark import build_app
from kairos.cli.main import launch

if __name__ == "__main__":
    launch(build_app)
