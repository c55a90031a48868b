# @package _global_
# OneStopEnglish sentences at three levels. The versions of a sentence share a split.
defaults:
  - override /task: complexity
  - override /encoder: minilm

out: checkpoints/onestop

data:
  train: corpus:onestop:train
  dev: corpus:onestop:dev
  test: corpus:onestop:test

trainer:
  epochs: 2
  lr: 2e-4
