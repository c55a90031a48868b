# @package _global_
# GAP's pronouns. Its pairs say nothing of other mentions, so some of GUM keeps those in place. Run experiment=gum first.
defaults:
  - override /task: anaphora

out: checkpoints/gap
init: checkpoints/gum

data:
  train: corpus:gap:train
  extra: [corpus:gum:dev]
  dev: corpus:gap:dev
  test: corpus:gap:test

task:
  metric: pairs_f1

trainer:
  epochs: 2
  batch_size: 16
  lr: 1e-4
  head_lr: 5e-4
