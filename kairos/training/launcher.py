"""Under `accelerate launch` or `torchrun`: which process this is, and how to run something outside the group."""

import os
import re
import subprocess
from datetime import timedelta

from kairos.errors import KairosError

_LAUNCH_VARIABLE = re.compile(
    r"(?:LOCAL_|GROUP_|ROLE_|CROSS_|NODE_)?(?:RANK|WORLD_SIZE|SIZE)|MASTER_(?:ADDR|PORT)"
    r"|(?:ACCELERATE|FSDP|TORCHELASTIC|PARALLELISM_CONFIG)_.*"
)


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_first_process() -> bool:
    return int(os.environ.get("RANK", "0")) == 0


def environment_alone() -> dict[str, str]:
    """This process's environment, without what would make another join the group."""
    return {name: value for name, value in os.environ.items() if not _LAUNCH_VARIABLE.fullmatch(name)}


def run_alone(command: list[str]) -> None:
    """Have the first process run a command outside the group, while the others wait for as long as it takes."""
    from torch import distributed

    patient = distributed.new_group(backend="gloo", timeout=timedelta(days=7))
    code = [subprocess.run(command, env=environment_alone(), check=False).returncode if is_first_process() else None]
    distributed.broadcast_object_list(code, group=patient)
    if code[0]:
        raise KairosError("The build failed, for the reason that the first process printed above.")
