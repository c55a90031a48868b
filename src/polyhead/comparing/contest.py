"""Reading the test set, and getting a study of all the entrants on it."""

from collections.abc import Mapping
from dataclasses import replace

from polyhead import tasks
from polyhead.comparing.entrants import Baseline, Entrant, Model
from polyhead.config.compose import compose
from polyhead.config.schema import EvaluateConfig, TrainConfig
from polyhead.data import sources
from polyhead.data.fields import GROUP, Columns, check_mapping
from polyhead.data.sources import Row
from polyhead.errors import PolyheadError, located, suggest
from polyhead.evaluation.scoring import Scorer
from polyhead.evaluation.slices import slice_columns
from polyhead.evaluation.study import Study
from polyhead.ranks.team import Ranks
from polyhead.tasks.codec import Codec


def hold(config: EvaluateConfig, entrants: Mapping[str, Entrant], ranks: Ranks) -> Study:
    """The first model says what the task is, where its columns are, which metric leads and which rows are related."""
    model = next((entrant for entrant in entrants.values() if isinstance(entrant, Model)), None)
    trained = model.history.head(model.head) if model else {"task": {}, "data": {}}
    codec = model.codec if model else _codec_for(config, entrants)
    check_mapping(config.data.columns, codec.fields())
    group = config.data.group or trained["data"].get("group")
    known = (model.manifest.columns if model else {}) | {GROUP.name: group or ""}
    fields = [*codec.fields(), *[replace(GROUP, required=bool(config.data.group))] * bool(group)]
    rows = sources.read_all(config.data.test, Columns(fields, config.data.columns, known), config.data.sheet)
    _check_slices(config, rows[0])
    scorer, systems = Scorer(codec, config.metrics), []
    if config.metric and config.metric not in (names := scorer.metrics.names()):
        raise PolyheadError(f"metric cannot be '{config.metric}' here. {suggest(config.metric, names)}")
    for name, entrant in entrants.items():
        with located(name):
            systems.append(entrant.enter(name, codec, rows, ranks))
    return Study(codec, scorer, rows, systems, config.metric or trained["task"].get("metric"), group)


def _codec_for(config: EvaluateConfig, entrants: Mapping[str, Entrant]) -> Codec:
    """With no model, the labels or the scale are those of the test set."""
    implied = (entrant.method.task for entrant in entrants.values() if isinstance(entrant, Baseline))
    if not (name := config.task or next(implied, None)):
        raise PolyheadError("say which task these predictions are for, as in task=sentiment.")
    task = compose(TrainConfig, [f"task={name}"]).task
    codec_class = tasks.codec_class(task.kind)
    columns = Columns(codec_class.training_fields, config.data.columns)
    with located("the test set"):
        return codec_class.fit(
            task, [row.record for row in sources.read_all(config.data.test, columns, config.data.sheet)]
        )


def _check_slices(config: EvaluateConfig, row: Row) -> None:
    for name in config.slices:
        if not slice_columns([name]).matches(row.given):
            raise PolyheadError(f"slices: there is no column '{name}'. {suggest(name, map(str, row.given))}")
