defaults:
  - runs_schema
  - _self_
