"""Epistemic Context Learning: does an agent learn whom to trust, or only copy?"""
