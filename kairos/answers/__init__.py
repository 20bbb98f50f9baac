"""Read an answer from a reply, and grade it."""
