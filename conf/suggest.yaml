defaults:
  - suggest_schema
  - _self_
