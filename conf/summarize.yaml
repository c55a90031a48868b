defaults:
  - summarize_schema
  - _self_
