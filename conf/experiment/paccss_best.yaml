# @package _global_
defaults:
  - paccss
  - _self_
  - override /encoder: xlm-roberta

out: checkpoints/paccss_best

trainer:
  epochs: 4
  lr: 3e-5
  scorings_per_epoch: 2
