# @package _global_
# Whether a requirement is causal, and its cause, cue and effect: two heads on one encoder.
out: checkpoints/causality

tasks:
  - task: classification
    name: causal
    data:
      train: corpus:cira:train_balanced
      dev: corpus:cira:dev_balanced
      test: corpus:cira:test_balanced
      more_tests: {test_natural: corpus:cira:test}
  - task: tagging
    name: parts
    data:
      train: corpus:causality:train
      dev: corpus:causality:dev
      test: corpus:causality:test

trainer:
  epochs: 4
  head_lr: 2e-3
