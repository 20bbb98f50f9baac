"""Export trials, and analyse the logs of other systems."""
