name: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
lr: 6e-5
