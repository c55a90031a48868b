"""Add a prediction to each row of a file or of standard input.

examples:
  echo 'what a lovely day' | polyhead predict checkpoint=checkpoints/sentiment
  polyhead predict checkpoint=checkpoints/sentiment input=tweets.xlsx output=labelled.csv

settings:
  checkpoint=DIR          a training run's out folder, or an exported bundle
  head=NAME               only this head of a model that has several
  input=FILE              .csv, .tsv, .xlsx, .jsonl, .parquet or .txt
                          (default: standard input, as JSON Lines or one text a line)
  output=FILE             .jsonl, .csv, .tsv or, for anaphora, .conllu (default: JSON Lines on standard output)
  data.columns.text=NAME  the column that holds a field (default: as in training)
  data.sheet=NAME         the sheet of a workbook
  device=cpu|cuda         and precision=fp32|bf16 (default: the fastest)
"""

import io
import sys
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from polyhead.cli.files import check_files
from polyhead.config.schema import PredictConfig

SCHEMA = PredictConfig


def run(config: PredictConfig) -> None:
    from polyhead.data import sources, writing
    from polyhead.loading import open_predictor
    from polyhead.ranks.launch import join
    from polyhead.ranks.sharding import shard
    from polyhead.serving.manifest import Manifest
    from polyhead.serving.predictor import columns_for

    source, output = check_files(config, writing.ENDINGS)
    folder = Path(config.checkpoint).expanduser()
    manifest = Manifest.load(folder).only(config.head)
    with join(config.device, config) as ranks:
        rows = sources.read(source, columns_for(manifest, config.data.columns, gold=False), config.data.sheet)
        first = list(islice(rows, 1))  # a wrong file fails before torch loads
        predictor = ranks.build(open_predictor, folder, manifest, config.device, config.precision)
        predicted = shard(predictor, ranks).stream(chain(first, rows))
        if output:
            writing.write_file(output, tqdm(predicted, unit="row", disable=None, leave=False))
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
            writing.write_json_lines(sys.stdout, predicted)
            sys.stdout.flush()
