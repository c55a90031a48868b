# Opinion targets, with their polarity.
defaults:
  - tagging
  - _self_

name: targets
