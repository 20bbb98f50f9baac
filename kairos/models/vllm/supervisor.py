"""Run a command, and end all of its processes once it exits or standard input closes.

The system closes that pipe however the program that holds it dies, so even `kill -9` leaves no server behind.
"""

import os
import select
import signal
import subprocess
import sys
import time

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
    deadline = time.monotonic() + _GRACE_SECONDS
    try:
        os.killpg(server.pid, signal.SIGTERM)
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            server.poll()
            os.killpg(server.pid, 0)
        os.killpg(server.pid, signal.SIGKILL)
    except ProcessLookupError:
        pass


if __name__ == "__main__":
    sys.exit(supervise(sys.argv[1:]))
