"""Score a checkpoint or a bundle on labelled data.

examples:
  polyhead evaluate checkpoint=checkpoints/sentiment data.test=sample:sentiment:test
  polyhead evaluate checkpoint=checkpoints/tickets data.test=march.csv out=reports/march

settings:
  checkpoint=DIR          a training run's out folder, or an exported bundle
  head=NAME               the head to score, if the model has several
  data.test=FILE          a file, hub:OWNER/NAME:SPLIT or corpus:NAME:SPLIT
  data.columns.text=NAME  the column that holds a field (default: as in training)
  data.sheet=NAME         the sheet of a workbook
  metrics=[NAME,...]      further metrics from the evaluate package
  out=DIR                 also write metrics.json and predictions.jsonl there
  device=cpu|cuda         and precision=fp32|bf16 (default: the fastest)
"""

from pathlib import Path

from polyhead.config.schema import EvaluateConfig
from polyhead.errors import require

SCHEMA = EvaluateConfig


def run(config: EvaluateConfig) -> None:
    from tqdm import tqdm

    from polyhead.data import sources, writing
    from polyhead.evaluation.scoring import Scorer, format_scores
    from polyhead.files import write_json
    from polyhead.loading import open_predictor
    from polyhead.ranks.launch import join
    from polyhead.ranks.sharding import shard
    from polyhead.serving.manifest import MANIFEST, Manifest
    from polyhead.serving.predictor import columns_for, sole_head

    folder, out = Path(config.checkpoint).expanduser(), config.out and Path(config.out).expanduser()
    require(not (out and (out / MANIFEST).exists()), f"{out} holds a model and its scores. Choose another out=.")
    manifest = Manifest.load(folder).only(config.head)
    with join(config.device, config) as ranks:
        columns = columns_for(manifest, config.data.columns, gold=True)
        rows = sources.read_all(config.data.test, columns, config.data.sheet)
        scorer = Scorer(sole_head(manifest)[1], config.metrics)
        predictor = shard(ranks.build(open_predictor, folder, manifest, config.device, config.precision), ranks)
        predicted = list(tqdm(predictor.stream(rows), total=len(rows), unit="row", disable=None, leave=False))
    scores = scorer([row.record for row in rows], predicted)
    print(f"{len(rows):,} rows  {format_scores(scores)}")
    if out:
        writing.write_file(out / "predictions.jsonl", predicted)
        report = {"test": scores, "rows": {"test": len(rows)}, "checkpoint": str(folder), "data": config.data.test}
        write_json(out / "metrics.json", report)
