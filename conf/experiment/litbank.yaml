# @package _global_
# LitBank's fold 0, scored as is usual there: exact spans, with singletons. Run experiment=gum first.
defaults:
  - override /task: anaphora

out: checkpoints/litbank
init: checkpoints/gum

data:
  train: corpus:litbank:train
  dev: corpus:litbank:dev
  test: corpus:litbank:test

task:
  metric: conll_exact_singletons

trainer:
  epochs: 2
  batch_size: 1
  lr: 2e-4
