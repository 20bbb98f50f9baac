"""Run models of known truth through every protocol, to measure how often verdicts and intervals are wrong."""
