# @package _global_
# SemEval-2014 task 4, restaurants, on its official splits.
defaults:
  - laptop14
  - _self_

out: checkpoints/restaurant14

data:
  train: corpus:restaurant14:train
  test: corpus:restaurant14:test
