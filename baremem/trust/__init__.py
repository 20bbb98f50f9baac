"""Whom to believe, for any model: several counting rules, mixed by how well each has predicted."""
