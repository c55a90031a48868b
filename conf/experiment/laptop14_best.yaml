# @package _global_
defaults:
  - laptop14
  - _self_
  - override /encoder: roberta-large

out: checkpoints/laptop14_best

trainer:
  epochs: 4
  lr: 2e-5
  head_lr: 5e-4
  save_minutes: 15
