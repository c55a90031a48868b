# A score for an answer or an essay.
defaults:
  - /kind@_here_: grading
  - _self_

name: grading
sample: sample:grading:train
