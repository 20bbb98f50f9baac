"""Under `accelerate launch` or `torchrun`: run something outside the group."""

import os
import re
import subprocess
from datetime import timedelta

from kairos.errors import KairosError
from kairos.processes import is_first_process

_LAUNCH_VARIABLE = re.compile(
    r"(?:LOCAL_|GROUP_|ROLE_|CROSS_|NODE_)?(?:RANK|WORLD_SIZE|SIZE)|MASTER_(?:ADDR|PORT)"
    r"|(?:ACCELERATE|FSDP|TORCHELASTIC|PARALLELISM_CONFIG)_.*"
)


def environment_alone() -> dict[str, str]:
    """This process's environment, without what would make another join the group."""
    return {name: value for name, value in os.environ.items() if not _LAUNCH_VARIABLE.fullmatch(name)}


def run_alone(command: list[str]) -> None:
    """Have the first process run the command outside the group, while the others wait."""
    from torch import distributed

    patient = distributed.new_group(backend="gloo", timeout=timedelta(days=7))
    code = [subprocess.call(command, env=environment_alone()) if is_first_process() else 0]
    distributed.broadcast_object_list(code, group=patient)
    if code[0]:
        raise KairosError("The build failed, for the reason that the first process printed above.")


def leave_group() -> None:
    from torch import distributed

    if distributed.is_initialized():
        distributed.barrier()
        distributed.destroy_process_group()
