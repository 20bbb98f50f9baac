"""Run a command, and end all of its processes once it exits or standard input closes.

The system closes that pipe however the program that holds it dies, so even `kill -9` leaves no server behind.
"""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

_GRACE_SECONDS = 10
_POLL_SECONDS = 0.1


def supervise(command: list[str]) -> int:
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        while server.poll() is None and not select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
            pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _end_group(server)
    return server.wait()


def _end_group(server: subprocess.Popen[bytes]) -> None:
    """Let the server stop its workers, then kill whatever is left."""
    for blow in signal.SIGTERM, signal.SIGKILL:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(server.pid, blow)
            server.wait(_GRACE_SECONDS)


if __name__ == "__main__":
    sys.exit(supervise(sys.argv[1:]))
