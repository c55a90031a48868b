name: cross-encoder/nli-MiniLM2-L6-H768
