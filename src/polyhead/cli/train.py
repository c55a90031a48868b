"""Train a model, or resume an unfinished run.

examples:
  polyhead train                                  the bundled sentiment sample
  polyhead train data.train=tickets.xlsx out=checkpoints/tickets
  polyhead train experiment=semeval2013           a public corpus with its recipe
  polyhead train -m seed=0,1,2 trainer.lr=5e-5,1e-4     six runs, ranked by dev score
  torchrun --nproc-per-node 4 -m polyhead train ...     on four GPUs: see docs/cluster.md

settings:
  task=NAME               sentiment (default)  columns: text, label
                          classification       the same, or with text_pair, for text that is not social media
                          targets, tagging     text, spans; or CoNLL, CoNLL-U or SemEval XML
                          grading              answer, score, and any of reference, question, max_score
                          complexity           text, and label or score
                          anaphora             text, clusters; or CoNLL-U, CoNLL-2012, SSF or GAP
                          opinions             text, spans, clusters
                          mlm                  text alone, to adapt the encoder
  tasks=[NAME,...]        several heads on one encoder: see docs/training.md
  init=DIR|NAME           start from a checkpoint, or a Hugging Face classifier or tagger
  teacher=DIR             distil a checkpoint or bundle, also on data.unlabelled=FILE: see docs/fine-tuning.md
  data.train=FILE         .csv, .tsv, .xlsx, .jsonl or .parquet, or hub:OWNER/NAME:SPLIT
  data.dev=FILE           chooses the best model (default: a tenth of data.train is held out)
  data.test=FILE          scored once, at the end
  data.extra=[FILE,...]   more rows to train on, which are never held out
  data.columns.text=NAME  the column that holds a field; likewise the others
  data.group=NAME         a column whose rows stay on one side of the held-out split
  data.folds=N            cross-validate, then train on all the rows
  encoder=NAME            minilm (default), multilingual-minilm, distilroberta, roberta,
                          roberta-large, xlm-roberta, modernbert, nli-minilm or distilroberta-sentences
  encoder.name=NAME       any Hugging Face model or local folder
  experiment=NAME         such as semeval2013, laptop14, mohler, cefr or gum: see docs/results.md
  trainer.epochs=N        also trainer.batch_size, trainer.lr, trainer.lora and more: see docs/settings.md
  seed=N                  the same seed gives the same model
  out=DIR                 where the model goes (default: checkpoints/TASK or checkpoints/EXPERIMENT)
  cluster=slurm           submit it, with cluster.nodes, cluster.gpus, cluster.minutes, cluster.partition
  trials=N                with -m: an Optuna search, as of 'trainer.lr=tag(log,interval(1e-5,1e-3))'
  track=[NAME,...]        send the curves to tensorboard, wandb or mlflow
  overwrite=true          replace a finished model in out
"""

from polyhead.config.schema import TrainConfig
from polyhead.errors import require_training
from polyhead.jobs.space import Space

SCHEMA = TrainConfig


def run(config: TrainConfig) -> None:
    require_training("training")

    from polyhead.jobs.plan import run_one

    run_one(config)


def sweep(space: Space) -> None:
    require_training("training")

    from polyhead.jobs.plan import Sweep

    Sweep.of(space).run()
