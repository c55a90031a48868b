"""Running one command in several processes, under torchrun, accelerate launch or srun."""
