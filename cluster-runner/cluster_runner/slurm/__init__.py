"""Slurm, driven through its commands."""
