"""Experiments that take apart what the KAIROS grid varies together."""
