# @package _global_
# Italian sentences with crowd ratings from 1 to 7, in five random folds.
defaults:
  - override /task: complexity
  - override /encoder: multilingual-minilm

out: checkpoints/brunato_it

data:
  train: corpus:brunato_it:all
  folds: 5

trainer:
  epochs: 2
  batch_size: 16
  lr: 1e-4
  head_lr: 3e-3
