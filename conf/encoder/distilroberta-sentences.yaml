name: sentence-transformers/all-distilroberta-v1
