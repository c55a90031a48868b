# @package _global_
# Mohler's computer-science answers, with whole assignments held out.
defaults:
  - override /task: grading
  - override /encoder: minilm

out: checkpoints/mohler

data:
  train: corpus:mohler:all
  folds: 4
  group: assignment

trainer:
  epochs: 1
  batch_size: 16
