# One label for a text, or for a pair of texts.
defaults:
  - /kind@_here_: classification
  - _self_

name: classification
sample: sample:sentiment:train
