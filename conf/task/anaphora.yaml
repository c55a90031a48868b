# Chains of mentions of one entity or event.
defaults:
  - /kind@_here_: anaphora
  - _self_

name: anaphora
sample: sample:opinions:train
