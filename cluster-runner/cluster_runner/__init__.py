"""Runs jobs on machines. Knows nothing of campaigns."""
