"""The script that runs inside the sandbox: it limits its own process, then runs the program. Standard library only."""

import builtins
import contextlib
import marshal
import os
import struct
import sys

READY = b"ready\n"
"""Printed before the program starts, so that a sandbox that failed is not taken for a program that failed."""
OUT_OF_MEMORY = 86

_FORBIDDEN_EVENTS = frozenset(
    {"os.fork", "os.forkpty", "os.exec", "os.posix_spawn", "os.system", "subprocess.Popen", "os.kill", "os.killpg"}
    | {"socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
)
# For each processor: its audit number, clone's number, and those of socket, kill, ptrace, fork and vfork.
_SYSTEM_CALLS = {
    "x86_64": (0xC000003E, 56, (41, 62, 101, 57, 58)),
    "aarch64": (0xC00000B7, 220, (198, 129, 117)),
}
# Call-based problems come from sites that import these for the solver.
_PRELUDE = """
import bisect, collections, functools, heapq, itertools, math, re, string, sys
from collections import Counter, OrderedDict, defaultdict, deque
from functools import lru_cache, reduce
from typing import *
"""


def _limit_resources(seconds: int, memory_bytes: int, output_bytes: int) -> None:
    import resource

    limits = {
        resource.RLIMIT_CPU: (seconds, seconds + 1),
        resource.RLIMIT_AS: (memory_bytes, memory_bytes),
        resource.RLIMIT_FSIZE: (output_bytes, output_bytes),
        resource.RLIMIT_NOFILE: (64, 64),
        resource.RLIMIT_CORE: (0, 0),
    }
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError):  # A lower limit is already in force, or macOS has none for memory.
            resource.setrlimit(kind, limit)


def _filter_system_calls() -> None:
    """Have Linux refuse new processes and sockets. A process limit would not bind root, or spare threads."""
    if sys.platform != "linux" or os.uname().machine not in _SYSTEM_CALLS:
        return
    import ctypes

    architecture, clone, refused = _SYSTEM_CALLS[os.uname().machine]
    load, if_equal, if_at_least, if_any_bit, give = 0x20, 0x15, 0x35, 0x45, 0x06
    allow, deny, unknown = (give, 0, 0, 0x7FFF0000), (give, 0, 0, 0x50001), (give, 0, 0, 0x50026)
    clone3, other_abi, clone_thread = 435, 0x40000000, 0x10000
    steps = [
        (load, 0, 0, 4),
        (if_equal, 1, 0, architecture),
        deny,
        (load, 0, 0, 0),
        (if_at_least, 0, 1, other_abi),
        deny,
    ]
    for number in refused:
        steps += [(if_equal, 0, 1, number), deny]
    # A filter cannot read clone3's flags. Calling it unknown makes the C library fall back on clone.
    steps += [(if_equal, 0, 1, clone3), unknown]
    steps += [(if_equal, 0, 3, clone), (load, 0, 0, 16), (if_any_bit, 1, 0, clone_thread), deny, allow]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl, zero = ctypes.CDLL(None).prctl, ctypes.c_ulong(0)
    set_no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    prctl(set_no_new_privileges, ctypes.c_ulong(1), zero, zero, zero)
    prctl(set_seccomp, ctypes.c_ulong(filter_mode), struct.pack("HP", len(steps), ctypes.addressof(code)), zero, zero)


def _refuse(event: str, _: tuple[object, ...]) -> None:
    if event in _FORBIDDEN_EVENTS:
        raise PermissionError(f"{event} is not allowed in a graded program")


def _end_with_threads() -> None:
    """Contest programs often do their work in a thread, whose failure would otherwise pass for a wrong answer."""
    import threading

    def end(failure: threading.ExceptHookArgs) -> None:
        if failure.exc_type is not SystemExit:
            os._exit(OUT_OF_MEMORY if issubclass(failure.exc_type, MemoryError) else 1)

    threading.excepthook = end


def _call(program: str, name: str, arguments: list[object]) -> None:
    import json

    # What the program prints is not its answer.
    result_file = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    scope: dict = {"__name__": "solution"}
    exec(_PRELUDE, scope)
    exec(program, scope)
    is_method = hasattr(scope.get("Solution"), name)
    function = getattr(scope["Solution"](), name) if is_method else scope[name]
    with result_file:
        json.dump(function(*arguments), result_file, default=lambda v: v.tolist() if hasattr(v, "tolist") else list(v))


def main() -> None:
    with os.fdopen(int(sys.argv.pop()), "rb") as file:
        job = marshal.load(file)  # Written by the parent process, and much quicker to import than json.
    os.environ.clear()
    if "numpy" in job["program"]:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each thread's buffers would count against the memory limit.
    if "threading" in job["program"]:
        _end_with_threads()
    sys.path += job["packages"]
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    sys.set_int_max_str_digits(0)
    sys.setrecursionlimit(100_000)
    _filter_system_calls()
    _limit_resources(job["seconds"], job["memory_bytes"], job["output_bytes"])
    sys.addaudithook(_refuse)
    os.write(1, READY)
    try:
        if job["call"]:
            _call(job["program"], *job["call"])
        else:
            exec(job["program"], {"__name__": "__main__"})
    except MemoryError:
        os._exit(OUT_OF_MEMORY)


if __name__ == "__main__":
    main()
