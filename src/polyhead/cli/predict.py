"""Add a prediction to each row of a file or of standard input.

examples:
  echo 'what a lovely day' | polyhead predict checkpoint=checkpoints/sentiment
  polyhead predict checkpoint=checkpoints/sentiment input=tweets.xlsx output=labelled.csv

settings:
  checkpoint=DIR          a training run's out folder, an exported bundle, or baseline:NAME
  head=NAME               only this head of a model that has several
  input=FILE              .csv, .tsv, .xlsx, .jsonl, .parquet or .txt
                          (default: standard input, as JSON Lines or one text a line)
  output=FILE             .jsonl, .csv, .tsv or, for anaphora, .conllu (default: JSON Lines on standard output)
  data.columns.text=NAME  the column that holds a field (default: as in training)
  data.train=FILE         labelled rows for a baseline that learns
  data.sheet=NAME         the sheet of a workbook
  device=cpu|cuda         and precision=fp32|bf16 (default: the fastest)
"""

from pathlib import Path

from tqdm import tqdm

from polyhead.cli.files import check_files, predicting, write_rows
from polyhead.config.schema import PredictConfig
from polyhead.errors import require

SCHEMA = PredictConfig


def run(config: PredictConfig) -> None:
    from polyhead import baselines
    from polyhead.data import writing
    from polyhead.serving.manifest import Manifest

    source, output = check_files(config, writing.ENDINGS)
    if config.checkpoint.startswith(baselines.SCHEME):
        write_rows(output, baselines.find(config.checkpoint).run(source, config.data))
        return
    require(not config.data.train, "data.train is only for a baseline.")
    manifest = Manifest.load(Path(config.checkpoint).expanduser()).only(config.head)
    with predicting(config, manifest, source) as (predictor, rows):
        predicted = predictor.stream(rows)
        write_rows(output, tqdm(predicted, unit="row", disable=None, leave=False) if output else predicted)
