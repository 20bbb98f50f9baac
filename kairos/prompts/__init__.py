"""Prompts, rendered from Jinja templates."""
