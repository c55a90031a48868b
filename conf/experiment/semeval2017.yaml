# @package _global_
# SemEval-2017 task 4A: train on the 2013 to 2016 files, choose on 2016's devtest, score on the 2017 test.
defaults:
  - override /task: sentiment
  - override /encoder: minilm

out: checkpoints/semeval2017

data:
  train: corpus:semeval2017:train
  dev: corpus:semeval2017:dev
  test: corpus:semeval2017:test

task:
  metric: macro_recall
  class_weights: balanced  # macro recall counts every class alike

trainer:
  epochs: 1
  scorings_per_epoch: 4
