# @package _global_
defaults:
  - mohler_random
  - _self_
  - override /encoder: distilroberta-sentences

out: checkpoints/mohler_random_best

trainer:
  epochs: 3
  lr: 7e-5
