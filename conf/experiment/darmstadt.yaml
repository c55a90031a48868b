# @package _global_
# Targets from the Darmstadt reviews, and anaphora from GUM and the reviews' own pronouns. Run experiment=gum first.
defaults:
  - override /task: opinions

out: checkpoints/darmstadt
init: checkpoints/gum

data:
  train: corpus:darmstadt:train
  extra: [corpus:gum:train]
  dev: corpus:darmstadt:dev
  test: corpus:darmstadt:test

task:
  span_weight: 2

trainer:
  epochs: 2
  batch_size: 1
  lr: 1.5e-4
  head_lr: 5e-4
