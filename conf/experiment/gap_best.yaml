# @package _global_
# Run experiment=gum_best first.
defaults:
  - gap
  - _self_

out: checkpoints/gap_best
init: checkpoints/gum_best

trainer:
  epochs: 1
  lr: 2e-5
  head_lr: 3e-4
  scorings_per_epoch: 2
