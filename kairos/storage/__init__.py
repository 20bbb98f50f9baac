"""Run folders, manifests, journals, and files that survive a kill."""
