"""Streams in which peers change and feedback fails, as a protocol for any agent."""
