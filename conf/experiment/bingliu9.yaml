# @package _global_
# Bing Liu's nine products, three held out at a time.
defaults:
  - override /task: targets
  - override /encoder: minilm

out: checkpoints/bingliu9

data:
  train: corpus:bingliu9:all
  folds: 3
  group: product

trainer:
  epochs: 2
  batch_size: 16
  lr: 2e-4
