# @package _global_
# One model for both languages.
defaults:
  - override /task: anaphora
  - override /encoder: multilingual-minilm

out: checkpoints/english_hindi

encoder:
  window: 256

data:
  train: corpus:hindi:train
  extra: [corpus:gum:train]
  dev: corpus:hindi:dev
  more_tests: {test_hindi: corpus:hindi:test, test_gum: corpus:gum:test}

trainer:
  epochs: 3
  batch_size: 1
  lr: 1e-4
