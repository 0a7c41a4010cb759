"""Drafts a brief for an existing project, from its sbatch script and its environment files. Nothing of it is run."""
