# @package _global_
# The Hindi treebank's news articles. It has no official split, so whole articles are held out in folds.
defaults:
  - override /task: anaphora
  - override /encoder: multilingual-minilm

out: checkpoints/hindi

encoder:
  window: 256

data:
  train: corpus:hindi:all
  folds: 3
  group: article

trainer:
  epochs: 4
  batch_size: 1
  lr: 1e-4
