"""Questions and where they come from."""
