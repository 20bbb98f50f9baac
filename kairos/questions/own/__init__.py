"""Users' own questions: which columns hold what, and what the answers mean."""
