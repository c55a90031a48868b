"""What `checkpoint=` may name for evaluation: a model's folder, a baseline, or a file of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from polyhead import baselines
from polyhead.config.schema import EvaluateConfig
from polyhead.data import sources
from polyhead.data.fields import Columns, Record
from polyhead.data.sources import Row
from polyhead.errors import PolyheadError, first_line, require
from polyhead.evaluation.overlap import TRAINING, fingerprints, load_seen
from polyhead.evaluation.scoring import Scorer
from polyhead.evaluation.study import System
from polyhead.loading import open_predictor
from polyhead.ranks.sharding import shard
from polyhead.ranks.team import Ranks
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import columns_for, sole_head
from polyhead.tasks.codec import Codec
from polyhead.training.history import History
from polyhead.training.teaching import PREDICTION


class Model:
    def __init__(self, folder: Path, config: EvaluateConfig) -> None:
        self.folder, self.config, whole = folder, config, Manifest.load(folder)
        self.manifest = whole.only(config.head if len(whole.codecs) > 1 or isinstance(config.checkpoint, str) else None)
        self.head, self.codec = sole_head(self.manifest)
        self.history = History.read(folder)

    def enter(self, name: str, codec: Codec, rows: Sequence[Row], ranks: Ranks) -> System:
        require(self.codec.kind == codec.kind, f"its head is {self.codec.kind}, and the first's is {codec.kind}.")
        if self.codec is not codec:
            columns = columns_for(self.manifest, self.config.data.columns, gold=False)
            rows = [Row({}, columns.parse(row.given)) for row in rows]
        own = ranks.build(open_predictor, self.folder, self.manifest, self.config.device, self.config.precision)
        predicted = tqdm(shard(own, ranks).stream(rows), name, len(rows), unit="row", disable=None, leave=False)
        history = [entry | {"dev": self._own(entry["dev"])} for entry in self.history.metrics.get("history", [])]
        return System(name, [row["prediction"] for row in predicted], load_seen(self.folder), history)

    def _own(self, scores: dict[str, Any]) -> dict[str, Any]:
        return {key.removeprefix(f"{self.head}."): value for key, value in scores.items()}


@dataclass
class Baseline:
    method: baselines.Method
    config: EvaluateConfig

    def enter(self, name: str, codec: Codec, rows: Sequence[Row], ranks: Ranks) -> System:
        require(codec.kind in self.method.kinds, f"it is for {self.method.task}, and the head is {codec.kind}.")
        train = self.method.training_records(self.config.data.train, self.config.data.columns)
        seen = {TRAINING: fingerprints(codec, train)}
        return System(name, self.method.predict(train, [row.record for row in rows]), seen)


@dataclass
class Predictions:
    """What `predict` wrote for the same rows, in the same order."""

    path: Path
    columns: dict[str, str]

    def enter(self, name: str, codec: Codec, rows: Sequence[Row], ranks: Ranks) -> System:
        first = codec.fields()[0]
        found = sources.read_all(str(self.path), Columns([PREDICTION], {}))
        require(len(found) == len(rows), f"it has {len(found):,} rows, and the test set {len(rows):,}.")
        columns = Columns([replace(first, required=False, settle=None)], {}, self.columns)
        for number, (theirs, ours) in enumerate(zip(found, rows, strict=True), 1):
            text = columns.parse(theirs.given).get(first.name, ours.record[first.name])
            require(
                text == ours.record[first.name], f"its record {number} has another {first.name} than the test set's."
            )
        predictions: list[Record] = [row.record[PREDICTION.name] for row in found]
        try:
            Scorer(codec).metrics.counts([row.record for row in rows], predictions)
        except (KeyError, TypeError, ValueError) as error:
            raise PolyheadError(f"these are not {codec.kind} predictions ({first_line(error)}).") from error
        return System(name, predictions)


Entrant = Model | Baseline | Predictions


def entrants(config: EvaluateConfig) -> dict[str, Entrant]:
    """By name: the user's own, or else the end of the path that tells them apart."""
    given = config.checkpoint
    places = list(
        map(str, given.values() if isinstance(given, dict) else given if isinstance(given, list) else [given])
    )
    require(places, "checkpoint= names nothing.")
    short = [Path(place.removeprefix(baselines.SCHEME)).absolute().name for place in places]
    names = list(map(str, given)) if isinstance(given, dict) else short if len(set(short)) == len(short) else places
    require(len(set(names)) == len(names), "checkpoint= names something twice.")
    return {name: _entrant(place, config) for name, place in zip(names, places, strict=True)}


def _entrant(place: str, config: EvaluateConfig) -> Entrant:
    if place.startswith(baselines.SCHEME):
        return Baseline(baselines.find(place), config)
    path = Path(place).expanduser()
    return Predictions(path, config.data.columns) if path.is_file() else Model(path, config)
