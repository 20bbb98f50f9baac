"""Protocols turn questions into episodes."""
