# @package _global_
defaults:
  - mohler
  - _self_
  - override /encoder: distilroberta-sentences

out: checkpoints/mohler_best

trainer:
  epochs: 1.5
  lr: 5e-5
