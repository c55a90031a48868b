name: distilbert/distilroberta-base
lr: 4e-5
