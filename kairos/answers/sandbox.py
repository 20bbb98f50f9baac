"""Run an untrusted Python program in a limited process, inside bubblewrap unless the user has waived it."""

import contextlib
import importlib.util
import marshal
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any, Literal

from kairos.answers import confined
from kairos.errors import KairosError

Ending = Literal["finished", "error", "timeout", "memory", "output"]

_PYTHON = str(Path(sys.executable).resolve())
_SCRIPT = str(Path(confined.__file__).resolve())
_SYSTEM_PATHS = ("/usr", "/lib", "/lib64", "/lib32", "/etc/ld.so.cache", "/etc/alternatives", "/nix/store")
_SCRATCH_BYTES = 64 << 20
_WALL_FACTOR = 2  # The limit is on processor time, so that a busy machine does not fail a right program.


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: int = 10
    memory_bytes: int = 1 << 30
    output_bytes: int = 16 << 20


@dataclass(frozen=True, slots=True)
class Execution:
    ending: Ending
    output: str
    """What the program printed, or the JSON of what the called function returned."""


def require_sandbox(*, unconfined: bool) -> None:
    """Refuse where programs cannot be limited, or cannot be kept from the user's files and `unconfined` is not set."""
    if os.name != "posix":
        raise KairosError("--run-code needs Linux or macOS, to limit the programs. On Windows, use WSL.")
    if not (unconfined or bubblewrap()):
        fault, fix = (
            ("does not work here", "Allow the user namespaces that it needs, which containers often forbid")
            if shutil.which("bwrap")
            else ("is not installed", "Install it (Linux only, for example with `apt install bubblewrap`)")
        )
        raise KairosError(
            f"Bubblewrap (bwrap) {fault}, so model-written programs could read and change your files. {fix}, "
            "or accept that risk with --run-code-unconfined, after reading docs/grading.md."
        )


def run_program(
    program: str,
    *,
    stdin: str = "",
    call: tuple[str, list[Any]] | None = None,
    limits: Limits | None = None,
    unconfined: bool = False,
) -> Execution:
    """Run a program on `stdin`, or call one of its functions: `call` is the name and the arguments."""
    require_sandbox(unconfined=unconfined)
    limits = limits or Limits()
    job = {"program": program, "call": call, "packages": _packages(), **asdict(limits)}
    with (
        tempfile.TemporaryDirectory(prefix="kairos-program-", ignore_cleanup_errors=True) as scratch,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as printed,
        tempfile.TemporaryFile() as job_file,
    ):
        for file, content in ((given, stdin.encode(errors="replace")), (job_file, marshal.dumps(job))):
            file.write(content)
            file.seek(0)
        code = _wait_for(job_file.fileno(), given, printed, scratch, limits.seconds * _WALL_FACTOR)
        printed.seek(0)
        output = printed.read(limits.output_bytes)
    if not output.startswith(confined.READY):
        raise KairosError(
            f"The process that runs programs did not start (exit status {code}), so nothing was graded. "
            "Check that the machine has free memory and temporary space, then run the command again."
        )
    ending = "output" if len(output) >= limits.output_bytes else _ending(code)
    return Execution(ending, output.removeprefix(confined.READY).decode(errors="replace"))


@cache
def bubblewrap() -> tuple[str, ...]:
    """Return the command prefix that isolates a process, or nothing when bubblewrap is missing or not permitted."""
    if executable := shutil.which("bwrap"):
        readable = [*_SYSTEM_PATHS, sys.base_prefix, _PYTHON, _SCRIPT, *_packages()]
        prefix = (
            *(executable, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--dev", "/dev"),
            *("--size", str(_SCRATCH_BYTES), "--tmpfs", "/scratch", "--chdir", "/scratch"),
            *(word for path in readable for word in ("--ro-bind-try", path, path)),
            *("--remount-ro", "/dev", "--remount-ro", "/"),
        )
        # Bubblewrap before 0.7 cannot cap the scratch folder's size.
        for command in (prefix, tuple(word for word in prefix if word not in ("--size", str(_SCRATCH_BYTES)))):
            with contextlib.suppress(OSError, subprocess.SubprocessError):
                subprocess.run([*command, _PYTHON, "-ISc", ""], env={}, capture_output=True, timeout=30, check=True)
                return command
    return ()


@cache
def _packages() -> list[str]:
    """Return the folder that holds NumPy, which contest programs often import."""
    spec = importlib.util.find_spec("numpy")
    return [str(Path(spec.origin).resolve().parents[1])] if spec and spec.origin else []


def _wait_for(job: int, stdin: IO[bytes], stdout: IO[bytes], scratch: str, seconds: float) -> int | None:
    """Return the exit status, or None when time ran out."""
    process = subprocess.Popen(
        [*bubblewrap(), _PYTHON, "-P", "-s", "-S", "-B", "-X", "utf8", _SCRIPT, str(job)],
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        pass_fds=[job],
        cwd=scratch,
        # Otherwise a set of strings has a new order, and a program a new verdict, each time. The script removes it.
        env={"PYTHONHASHSEED": "0"},
        start_new_session=True,
    )
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _ending(code: int | None) -> Ending:
    if code == 0:
        return "finished"
    if code == confined.OUT_OF_MEMORY:
        return "memory"
    # Bubblewrap reports a signal as 128 plus its number.
    out_of_time = (None, -signal.SIGXCPU, 128 + signal.SIGXCPU, -signal.SIGKILL, 128 + signal.SIGKILL)
    return "timeout" if code in out_of_time else "error"
