"""`python -m ecl.build`, the same as `kairos ecl build`."""

from ecl.cli import build_app
from kairos.cli.main import launch

if __name__ == "__main__":
    launch(build_app)
