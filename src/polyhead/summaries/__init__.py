"""One short summary of many documents or reviews. It needs no model: `summary.py` is the whole flow."""
