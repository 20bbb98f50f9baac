"""Models behind an OpenAI-compatible server."""

from kairos.models.served.model import ServedModel, open_served

__all__ = ["ServedModel", "open_served"]
