# @package _global_
defaults:
  - cefr
  - _self_
  - override /encoder: roberta

out: checkpoints/cefr_best

trainer:
  lr: 4e-5
  scorings_per_epoch: 2
