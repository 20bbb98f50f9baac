"""BaRe-Mem for peers who change, and for feedback that is late, wrong or absent."""
