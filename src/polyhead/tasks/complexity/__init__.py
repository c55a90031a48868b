"""How hard a sentence is to read, as a label or a rating, from two LSTM layers (after DeepEva)."""
