# @package _global_
defaults:
  - gum
  - _self_
  - override /encoder: roberta

out: checkpoints/gum_best

trainer:
  epochs: 2
  lr: 5e-5
  head_lr: 7e-4
  save_minutes: 15
