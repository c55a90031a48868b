# Submits to SLURM instead of running here. docs/cluster.md explains the settings.
nodes: 1
gpus: 1
minutes: 240
