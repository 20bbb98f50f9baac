"""JSON messages between the processes of one `accelerate launch` or `torchrun`, through the launcher's store."""

import atexit
import json
import os
import time
import uuid
from datetime import timedelta
from functools import cache
from typing import Any

from torch import distributed

from kairos.errors import KairosError

_PART_BYTES = 2**22  # The store refuses values over 8 MB.
_POLL_SECONDS = 0.005
_JOIN_TIMEOUT = timedelta(minutes=10)


class Mailbox:
    def __init__(self, store: Any, rank: int, size: int) -> None:
        self.rank = rank
        self.size = size
        self._store = store

    def send(self, rank: int, message: Any) -> None:
        data = json.dumps(message).encode()
        keys = []
        for start in range(0, len(data), _PART_BYTES):
            keys.append(uuid.uuid4().hex)
            self._store.set(keys[-1], data[start : start + _PART_BYTES])
        self._store.queue_push(f"inbox/{rank}", " ".join(keys))

    def broadcast(self, message: Any) -> None:
        for rank in range(1, self.size):
            self.send(rank, message)

    def has_mail(self) -> bool:
        return bool(self._store.queue_len(f"inbox/{self.rank}"))

    def receive(self) -> Any:
        # A blocking read would time out on a long batch and would ignore Ctrl-C.
        while not self.has_mail():
            time.sleep(_POLL_SECONDS)
        keys = self._store.queue_pop(f"inbox/{self.rank}").decode().split()
        data = b"".join(self._store.get(key) for key in keys)
        for key in keys:
            self._store.delete_key(key)
        return json.loads(data)


def join_launch() -> Mailbox | None:
    """Give this process's mailbox; None when it runs alone, or when a trainer already commands the processes."""
    launched = int(os.environ.get("WORLD_SIZE", "1")) > 1 and {"RANK", "MASTER_ADDR"} <= os.environ.keys()
    return _connect() if launched and not distributed.is_initialized() else None


@cache
def _connect() -> Mailbox:
    try:
        store, rank, size = next(distributed.rendezvous("env://", timeout=_JOIN_TIMEOUT))
        # The launcher keeps its store when it restarts the processes.
        store = distributed.PrefixStore(f"kairos/{os.environ.get('TORCHELASTIC_RESTART_COUNT', '0')}", store)
        store.set(f"joined/{rank}", "")
        store.wait([f"joined/{other}" for other in range(size)], _JOIN_TIMEOUT)
    except (distributed.DistError, ValueError) as error:
        raise KairosError(
            f"WORLD_SIZE is {os.environ['WORLD_SIZE']}, but not every process opened the model ({error}). "
            "Start them all with `accelerate launch`, or unset WORLD_SIZE."
        ) from None
    mailbox = Mailbox(store, rank, size)
    if rank == 0:
        atexit.register(mailbox.broadcast, {"do": "exit"})
    return mailbox
