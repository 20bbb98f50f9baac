"""The typed data that every layer shares."""
