"""`python -m baremem.team`, the same as `kairos baremem team`."""

from baremem.cli import team_app
from kairos.cli.main import launch

if __name__ == "__main__":
    launch(team_app)
