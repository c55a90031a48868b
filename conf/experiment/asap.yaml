# @package _global_
# The ASAP essays: one model for all eight prompts, each on its own scale.
defaults:
  - override /task: grading
  - override /encoder: minilm

out: checkpoints/asap

data:
  train: corpus:asap:train
  dev: corpus:asap:dev
  test: corpus:asap:test

task:
  metric: mean_qwk

trainer:
  epochs: 1
  batch_size: 8
  lr: 1.5e-4
