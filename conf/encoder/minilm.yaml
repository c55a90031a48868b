name: sentence-transformers/all-MiniLM-L6-v2
lr: 1e-4
