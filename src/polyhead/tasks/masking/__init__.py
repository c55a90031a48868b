"""Guessing hidden tokens, which adapts an encoder to unlabelled text."""
