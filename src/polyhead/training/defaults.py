"""The settings whose defaults depend on the data and the encoder."""

import math

from transformers import PreTrainedConfig

from polyhead.arrays import Array
from polyhead.config.schema import TrainerConfig

ENOUGH_STEPS, EPOCH_STEPS = 200, 25
LORA_GAIN = 8
BATCH_TOKENS = 2048


def fill_defaults(config: TrainerConfig, sizes: Array, encoder: PreTrainedConfig) -> None:
    """`sizes` are the training examples' numbers of tokens."""
    rows = len(sizes)
    if config.batch_size is None:  # with documents or with few rows, 32 would leave too few steps
        config.batch_size = min(max(1, BATCH_TOKENS * rows // int(sizes.sum())), max(rows // EPOCH_STEPS, 8), 32)
    if config.epochs is None:
        steps = math.ceil(rows / (config.batch_size * config.accumulation))
        config.epochs = min(max(3, ENOUGH_STEPS // steps), 20)
    if config.lr is None:
        # Wider and deeper encoders need lower rates: 1e-4 for MiniLM-L6, 3.5e-5 for a base model, 1.9e-5 for a large.
        scale = 384 / encoder.hidden_size * math.sqrt(6 / encoder.num_hidden_layers)
        config.lr = float(f"{1e-4 * min(scale, 5) * (LORA_GAIN if config.lora else 1):.2g}")
