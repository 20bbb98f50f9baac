"""Peers give advice: scripted, of set skill, or backed by a model."""
