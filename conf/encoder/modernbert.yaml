name: answerdotai/ModernBERT-base
