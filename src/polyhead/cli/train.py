"""Train a model, or resume an unfinished run.

examples:
  polyhead train                                  the bundled sentiment sample
  polyhead train data.train=tickets.xlsx out=checkpoints/tickets
  polyhead train experiment=semeval2013           a public corpus with its recipe

settings:
  task=NAME               sentiment (default), or classification for text that is not social media
  data.train=FILE         .csv, .tsv, .xlsx, .jsonl or .parquet with the columns text and label,
                          or hub:OWNER/NAME:SPLIT
  data.dev=FILE           chooses the best model (default: a tenth of data.train is held out)
  data.test=FILE          scored once, at the end
  data.columns.text=NAME  the column that holds a field; likewise label and text_pair
  data.group=NAME         a column whose rows stay on one side of the held-out split
  encoder=NAME            minilm (default), multilingual-minilm, distilroberta, roberta,
                          roberta-large, xlm-roberta or modernbert
  encoder.name=NAME       any Hugging Face model or local folder
  experiment=NAME         semeval2013, semeval2013_best, semeval2017 or semeval2017_best
  trainer.epochs=N        also trainer.batch_size, trainer.lr and more: see docs/settings.md
  seed=N                  the same seed gives the same model
  out=DIR                 where the model goes (default: checkpoints/TASK or checkpoints/EXPERIMENT)
  overwrite=true          replace a finished model in out
"""

from polyhead.config.schema import TrainConfig

SCHEMA = TrainConfig


def run(config: TrainConfig) -> None:
    from polyhead.training.folder import RunFolder
    from polyhead.training.splits import Splits

    folder = RunFolder(config)
    folder.check_free()
    splits = Splits.read(config)

    from polyhead.training.run import Run

    Run(config, splits, folder).train()
