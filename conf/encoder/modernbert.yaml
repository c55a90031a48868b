name: answerdotai/ModernBERT-base
lr: 5e-5
