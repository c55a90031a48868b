# Labelled spans of any kind, such as names or parts of speech.
defaults:
  - /kind@_here_: tagging
  - _self_

name: tagging
sample: sample:targets:train
