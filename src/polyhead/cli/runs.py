"""Rank a sweep's runs by dev score, with the mean and spread over seeds.

examples:
  polyhead train -m seed=0,1,2 trainer.lr=5e-5,1e-4 out=sweeps/lr
  polyhead runs input=sweeps/lr

settings:
  input=DIR               a sweep's out folder; it may still be running
  output=FILE             also write the table as .csv, .tsv or .jsonl
"""

from pathlib import Path

from polyhead.cli.files import check_ending
from polyhead.config.schema import RunsConfig
from polyhead.errors import require_training

SCHEMA = RunsConfig


def run(config: RunsConfig) -> None:
    require_training("ranking runs")

    from polyhead.data import writing
    from polyhead.jobs.table import format_ranking, ranking

    output = check_ending(config.output, (".jsonl", *writing.SEPARATORS))
    tables, unfinished = ranking(Path(config.input).expanduser())
    print(format_ranking(tables, unfinished))
    if output:
        writing.write_file(output, (row for table in tables for row in table), flatten=())
