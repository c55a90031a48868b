"""The HTML report: one file, with no script and nothing to fetch."""
