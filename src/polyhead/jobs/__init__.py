"""What `train` was asked for, as jobs: one run, a grid or a search, here or on a cluster."""
