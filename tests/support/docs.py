"""The manual's examples."""

import re
from pathlib import Path


def example(page, containing):
    blocks = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs" / page).read_text(), re.DOTALL)
    return next(block for block in blocks if containing in block)
