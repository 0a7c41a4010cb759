"""A Slurm cluster that is reached over SSH, and shares no files with this machine."""
