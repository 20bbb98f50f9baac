"""The misleading-advisor experiment, as a protocol."""
