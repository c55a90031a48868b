# @package _global_
# A hundred laptop sentences, drawn by the seed. Add init= to start from a model of another domain.
defaults:
  - override /task: targets
  - override /encoder: minilm

out: checkpoints/laptop14_100

data:
  train: corpus:laptop14:train
  train_rows: 100
  test: corpus:laptop14:test
