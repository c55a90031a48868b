# @package _global_
# CEFR-SP's public parts, on their official splits: the mean of two raters' levels.
defaults:
  - override /task: complexity
  - override /encoder: minilm

out: checkpoints/cefr

data:
  train: corpus:cefr:train
  dev: corpus:cefr:dev
  test: corpus:cefr:test

task:
  metric: pearson

trainer:
  epochs: 3
  lr: 2e-4
