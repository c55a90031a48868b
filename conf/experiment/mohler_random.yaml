# @package _global_
# Random folds: the other answers to each question are seen in training.
defaults:
  - mohler
  - _self_

out: checkpoints/mohler_random

data:
  group: null

trainer:
  epochs: 2.5
  lr: 2e-4
