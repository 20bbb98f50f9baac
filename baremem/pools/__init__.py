"""Real advisors' stored answers, honest and misleading, for streams to draw on."""
