"""Two-stage training of one policy, and its single-stage ablations."""
