"""Real advisors' stored answers, honest and misleading, for streams to draw on."""

from baremem.pools.advice import open_pool

__all__ = ["open_pool"]
