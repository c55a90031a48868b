# Classification of social-media text.
defaults:
  - classification
  - _self_

name: sentiment
preprocessing: tweets
