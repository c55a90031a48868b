"""Evaluation from end to end: getting each system's predictions, and writing what the study finds."""
