"""Agents answer episodes."""
