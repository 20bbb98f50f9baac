"""`python -m ecl.train`, the same as `kairos train`."""

from kairos.cli.main import launch
from kairos.cli.train import app

if __name__ == "__main__":
    launch(app)
