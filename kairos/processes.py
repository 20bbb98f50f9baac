"""Under `accelerate launch` or `torchrun`: how many processes there are, and which this is."""

import os


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_first_process() -> bool:
    return int(os.environ.get("RANK", "0")) == 0
