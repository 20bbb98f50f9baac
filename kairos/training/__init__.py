"""Training on TRL, from a per-model build to a model that is benchmarked again. See docs/training.md."""
