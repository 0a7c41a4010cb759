"""Slurm, driven through its commands on this machine."""
