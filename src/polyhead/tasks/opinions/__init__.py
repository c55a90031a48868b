"""Opinion targets, and what the pronouns among them refer to: the tagger and the anaphora scorer in one head."""
