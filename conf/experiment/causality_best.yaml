# @package _global_
defaults:
  - causality
  - _self_
  - override /encoder: roberta

out: checkpoints/causality_best

trainer:
  epochs: 2
  head_lr: 1e-3
