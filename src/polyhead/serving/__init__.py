"""Records to predictions, whatever runs the model. No torch."""
