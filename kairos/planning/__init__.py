"""What a run will cost and what it can detect, before it is paid for."""
