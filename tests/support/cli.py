"""Run the command line in this process."""

from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

from kairos.cli.main import main


def kairos_command(*args):
    """Return the exit code, and everything printed."""
    printed = StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        try:
            main([str(arg) for arg in args])
        except SystemExit as stop:
            return stop.code or 0, printed.getvalue()
    return 0, printed.getvalue()
