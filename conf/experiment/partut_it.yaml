# @package _global_
# Italian parts of speech, for the complexity head's task.tagger.
defaults:
  - override /task: tagging
  - override /encoder: multilingual-minilm

out: checkpoints/partut_it

data:
  train: corpus:partut_it:train
  dev: corpus:partut_it:dev
  test: corpus:partut_it:test

trainer:
  epochs: 3
  batch_size: 16
  lr: 2e-4
  head_lr: 3e-3
