"""Seeded arithmetic, logic and code-execution questions that are right by construction."""

from kairos.questions.generators.supply import FAMILIES, LEVELS, generate

__all__ = ["FAMILIES", "LEVELS", "generate"]
