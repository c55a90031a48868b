"""Which mentions of a text refer to the same entity or event."""
