"""The parts that this package adds to the suite."""

from kairos.registry import Plugin

PLUGIN = Plugin()
