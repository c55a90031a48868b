# @package _global_
# Tells GUM's documents from shuffles of their sentences. The probability of `ordered` is the score.
defaults:
  - override /task: classification

out: checkpoints/organisation

data:
  train: corpus:gum_shuffled:train
  dev: corpus:gum_shuffled:dev
  test: corpus:gum_shuffled:test
  group: document

task:
  name: organisation
  metric: pairwise_accuracy

encoder:
  window: 96

trainer:
  epochs: 0.5
