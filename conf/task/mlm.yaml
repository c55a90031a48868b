# Masked-language-model adaptation to unlabelled text.
defaults:
  - /kind@_here_: masking
  - _self_

name: mlm
sample: sample:sentiment:train
