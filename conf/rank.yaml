defaults:
  - rank_schema
  - _self_
