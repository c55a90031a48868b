# @package _global_
# English parts of speech, for the complexity head's task.tagger.
defaults:
  - override /task: tagging
  - override /encoder: minilm

out: checkpoints/partut_en

data:
  train: corpus:partut_en:train
  dev: corpus:partut_en:dev
  test: corpus:partut_en:test

trainer:
  epochs: 3
  batch_size: 16
  lr: 2e-4
  head_lr: 3e-3
