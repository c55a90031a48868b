# @package _global_
# SemEval-2014 task 4, laptops, on its official splits.
defaults:
  - override /task: targets
  - override /encoder: roberta

out: checkpoints/laptop14

data:
  train: corpus:laptop14:train
  test: corpus:laptop14:test

trainer:
  epochs: 3
  batch_size: 16
  lr: 6e-5
