# @package _global_
# SemEval-2013 task 2B, on its official splits.
defaults:
  - override /task: sentiment
  - override /encoder: minilm

out: checkpoints/semeval2013

data:
  train: corpus:semeval2013:train
  dev: corpus:semeval2013:dev
  test: corpus:semeval2013:test

task:
  metric: f1_pn
  class_weights: balanced

trainer:
  epochs: 3
  scorings_per_epoch: 2
