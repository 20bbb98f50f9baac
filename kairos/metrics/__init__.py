"""Figures with intervals, computed from trials."""
