# @package _global_
# Five heads on one encoder, each on its bundled, model-labelled sample.
tasks: [sentiment, targets, anaphora, grading, complexity]

out: checkpoints/demo

trainer:
  epochs: 4
  batch_size: 16
  lr: 1.5e-4
  head_lr: 2e-3
