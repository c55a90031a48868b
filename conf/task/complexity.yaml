# How hard a sentence is to read, as a label or a rating.
defaults:
  - /kind@_here_: complexity
  - _self_

name: complexity
sample: sample:complexity:train
