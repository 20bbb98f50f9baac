"""Terminal tables and self-contained pages."""
