# @package _global_
# MiniLM-L6, distilled on the training tweets and on 20,632 from 2016, whose labels it never reads. First run:
#   python train.py experiment=semeval2013_teacher
#   polyhead export checkpoint=checkpoints/semeval2013_teacher out=bundles/teacher
#   polyhead predict checkpoint=bundles/teacher input=corpus:semeval2013:train output=checkpoints/taught/2013.jsonl
#   polyhead predict checkpoint=bundles/teacher input=corpus:semeval2017:test2016 output=checkpoints/taught/2016.jsonl
defaults:
  - semeval2013
  - _self_

out: checkpoints/semeval2013_student

data:
  unlabelled: [checkpoints/taught/*.jsonl]

trainer:
  epochs: 2
