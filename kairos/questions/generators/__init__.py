"""Seeded arithmetic, logic and code-execution questions that are right by construction."""
