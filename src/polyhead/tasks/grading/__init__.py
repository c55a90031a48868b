"""A score for an answer, against reference answers if there are any."""
