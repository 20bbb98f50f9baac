"""File formats: each is read into tables of rows, with no knowledge of questions."""
