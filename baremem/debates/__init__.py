"""Debates among several models, beside the baselines that a debate must beat."""
