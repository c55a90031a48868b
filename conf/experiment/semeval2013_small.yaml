# @package _global_
# The student's lowest three layers, distilled again from the same predictions.
defaults:
  - semeval2013_student
  - _self_

init: checkpoints/semeval2013_student
out: checkpoints/semeval2013_small

encoder:
  layers: 3
