# A Slurm cluster, named after this file. labhand runs on its login node.
kind: slurm

# Where runs, environments and the journal live. Compute nodes must see it at the same path.
root: /scratch/lab/labhand

# Passed to sbatch. Left out: the cluster's defaults.
partition: gpu
account: ml-lab
qos: normal

# How often the scheduler is asked about jobs.
poll_interval: 10s

# The folders from which a brief may take data and held_out paths.
data_roots: [/datasets, /scratch/lab/shared]
