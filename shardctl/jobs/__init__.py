"""Running shards, on this machine and on Slurm."""
