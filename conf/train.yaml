# Types and plain defaults are in src/polyhead/config/schema.py; docs/settings.md explains them.
defaults:
  - train_schema
  - _self_
  - task: sentiment
  - encoder: minilm
  - cluster: null
  - experiment: null

out: checkpoints/${task.name}
