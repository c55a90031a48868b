# Opinion targets, with what the pronouns among them refer to.
defaults:
  - /kind@_here_: opinions
  - _self_

name: opinions
sample: sample:opinions:train
