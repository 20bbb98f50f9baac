"""Language models: local, served, and the wrappers around them."""
