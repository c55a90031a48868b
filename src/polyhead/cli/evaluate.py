"""Score models on labelled data, with intervals, and compare them.

examples:
  polyhead evaluate checkpoint=checkpoints/sentiment data.test=sample:sentiment:test
  polyhead evaluate checkpoint=checkpoints/tickets data.test=march.csv out=reports/march slices=team
  polyhead evaluate 'checkpoint=[checkpoints/old,bundles/new,baseline:sentiment-lexicon]' data.test=march.csv

settings:
  checkpoint=WHAT         a run's out folder, a bundle, baseline:NAME, or a .jsonl that predict wrote;
                          or several, as [A,B] or {old:A,new:B}, each compared with the first
  head=NAME               the head to score, if a model has several
  task=NAME               the task, if there are only files of predictions
  data.test=FILE          a file, hub:OWNER/NAME:SPLIT or corpus:NAME:SPLIT
  data.train=FILE         labelled rows for the baselines that learn
  data.group=NAME         a column whose rows are related, and resampled together (default: as in training)
  data.columns.text=NAME  the column that holds a field (default: as in training)
  data.sheet=NAME         the sheet of a workbook
  metric=NAME             the main metric, which the slices show (default: as in training)
  metrics=[NAME,...]      further metrics from the evaluate package
  out=DIR                 also write report.html, tables, metrics.json and the predictions there
  slices=[NAME,...]       columns to break the score down by, in out
  device=cpu|cuda         and precision=fp32|bf16 (default: the fastest)
"""

from pathlib import Path

from polyhead.config.schema import EvaluateConfig
from polyhead.errors import require

SCHEMA = EvaluateConfig


def run(config: EvaluateConfig) -> None:
    from polyhead.comparing import contest, outputs
    from polyhead.comparing.entrants import Predictions, entrants
    from polyhead.ranks.launch import join

    out, named = Path(config.out).expanduser() if config.out else None, entrants(config)
    require(out or not config.slices, "slices go into the report. Add out=DIR.")
    if out:
        files = [str(entrant.path) for entrant in named.values() if isinstance(entrant, Predictions)]
        outputs.check_out(out, [config.data.test, *files])
    with join(config.device, config) as ranks:
        study = contest.hold(config, named, ranks)
    if out:  # first, so that a closed pipe cannot lose it
        outputs.write(study, out, config.data.test, config.slices)
    print(outputs.summary(study))
    if out:
        print(f"\nThe report is {out / outputs.REPORT}")
