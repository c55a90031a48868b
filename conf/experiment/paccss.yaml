# @package _global_
# PaCCSS-IT, easy or complex. Sentences that any chain of pairs connects share a split.
defaults:
  - override /task: complexity
  - override /encoder: multilingual-minilm

out: checkpoints/paccss

data:
  train: corpus:paccss:train
  dev: corpus:paccss:dev
  test: corpus:paccss:test

trainer:
  epochs: 3
  lr: 1e-4
