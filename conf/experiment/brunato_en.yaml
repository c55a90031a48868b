# @package _global_
# English sentences with crowd ratings from 1 to 7, in five random folds.
defaults:
  - override /task: complexity
  - override /encoder: minilm

out: checkpoints/brunato_en

data:
  train: corpus:brunato_en:all
  folds: 5

trainer:
  epochs: 2
  batch_size: 16
  lr: 2e-4
  head_lr: 3e-3
