# @package _global_
# How specific a sentence is, from 1 to 5: the regressor with no reference, cross-validated over three domains at once.
defaults:
  - override /task: grading

out: checkpoints/specificity

data:
  train: corpus:specificity:all
  columns: {answer: text}
  folds: 5

task:
  name: specificity
  metric: spearman

trainer:
  epochs: 3
