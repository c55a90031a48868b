"""Labelled spans of a text: opinion targets, names, parts of speech."""
