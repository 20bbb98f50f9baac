"""The KAIROS grid: rapport by peer behaviour, built from a model's own beliefs."""
