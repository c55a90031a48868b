# @package _global_
defaults:
  - semeval2013
  - _self_
  - override /encoder: roberta-large

out: checkpoints/semeval2013_best

task:
  class_weights: {negative: 1.4, positive: 1.15}

trainer:
  epochs: 2
  lr: 1.5e-5
  head_lr: 3e-4
  save_minutes: 15
