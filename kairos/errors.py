"""Errors that the command line reports as a message and an exit code, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class KairosError(Exception):
    """Something the user can mend. The message names the cause and the fix."""

    exit_code = 2


class IncompleteError(KairosError):
    """The run stopped with work left, and the same command finishes it."""

    exit_code = 3


def unknown_name(kind: str, name: str, known: Iterable[str]) -> KairosError:
    """Describe a mistyped name, suggesting the nearest known one."""
    names = sorted(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return KairosError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(names)}.")


def raise_if_pending(pending: int) -> None:
    if pending:
        raise IncompleteError(
            f"{pending} episodes are still pending because their requests kept failing. "
            "Everything else is saved; run the same command again to finish them."
        )
