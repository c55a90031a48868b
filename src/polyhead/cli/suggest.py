"""Pick the unlabelled rows that are most worth labelling next: doubtful ones, unlike each other.

examples:
  polyhead suggest checkpoint=checkpoints/tickets input=unlabelled.xlsx output=label-these.csv top=200

settings:
  checkpoint=DIR          a training run's out folder, or an exported bundle
  head=NAME               the head to ask, if the model has several
  input=FILE              as for predict (default: standard input)
  output=FILE             .jsonl, .csv or .tsv: the rows, best first, with prediction and worth
  top=N                   how many rows (default: 100)
  data.columns.text=NAME  the column that holds a field (default: as in training)
  data.sheet=NAME         the sheet of a workbook
"""

from itertools import tee
from pathlib import Path

from tqdm import tqdm

from polyhead.cli.files import check_files, predicting, write_rows
from polyhead.config.schema import SuggestConfig

SCHEMA = SuggestConfig


def run(config: SuggestConfig) -> None:
    from polyhead.data import writing
    from polyhead.evaluation.selection import worth_labelling
    from polyhead.serving.manifest import Manifest
    from polyhead.serving.predictor import sole_head

    source, output = check_files(config, (".jsonl", *writing.SEPARATORS))
    manifest = Manifest.load(Path(config.checkpoint).expanduser()).only(config.head)
    _, codec = sole_head(manifest)
    with predicting(config, manifest, source) as (predictor, rows):
        rows, again = tee(rows)
        predicted = tqdm(predictor.stream(rows), unit="row", disable=None, leave=False)
        chosen = worth_labelling(codec, zip((row.record for row in again), predicted, strict=True), config.top)
    write_rows(output, chosen)
