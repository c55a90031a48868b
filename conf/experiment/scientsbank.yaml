# @package _global_
# SciEntsBank, three ways: does the answer entail the reference, contradict it, or neither?
defaults:
  - override /task: classification
  - override /encoder: nli-minilm

out: checkpoints/scientsbank

data:
  train: corpus:scientsbank:train
  columns: {text: answer, text_pair: first_reference}
  group: question
  more_tests:
    test_answers: corpus:scientsbank:unseen_answers
    test_questions: corpus:scientsbank:unseen_questions
    test_domains: corpus:scientsbank:unseen_domains

task:
  metric: accuracy

trainer:
  epochs: 2
  batch_size: 16
  lr: 4e-5
  scorings_per_epoch: 2
