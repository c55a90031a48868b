"""Typed settings, and their composition from YAML files and overrides."""
