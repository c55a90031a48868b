"""The encoder, and the model: one encoder with named heads."""
