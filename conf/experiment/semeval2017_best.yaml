# @package _global_
defaults:
  - semeval2017
  - _self_
  - override /encoder: roberta

out: checkpoints/semeval2017_best

trainer:
  lr: 2.5e-5
  head_lr: 3e-4
