# @package _global_
# The ASAP essays: one model for all eight prompts, each on its own scale.
defaults:
  - override /task: grading
  - override /encoder: minilm

out: checkpoints/asap

encoder:
  window: 128

data:
  train: corpus:asap:train
  dev: corpus:asap:dev
  test: corpus:asap:test

task:
  metric: mean_qwk

trainer:
  epochs: 2
  batch_size: 8
  lr: 1.5e-4
  head_lr: 3e-3
