# @package _global_
# GUM, on its official splits.
defaults:
  - override /task: anaphora
  - override /encoder: minilm

out: checkpoints/gum

encoder:
  window: 256

data:
  train: corpus:gum:train
  dev: corpus:gum:dev
  test: corpus:gum:test

trainer:
  epochs: 6
  batch_size: 1
  lr: 2e-4
