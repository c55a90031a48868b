"""Text to token ids. No torch."""
