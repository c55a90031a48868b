# @package _global_
# The teacher of semeval2013_student.
defaults:
  - semeval2013
  - _self_
  - override /encoder: roberta

out: checkpoints/semeval2013_teacher

trainer:
  epochs: 2
  lr: 3e-5
  head_lr: 5e-4
