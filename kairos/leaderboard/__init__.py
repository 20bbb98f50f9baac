"""Set runs side by side: ranked tables, their plots, and paired comparisons."""
