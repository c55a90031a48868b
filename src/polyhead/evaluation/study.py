"""All that evaluation finds out about some systems on one test set. Every output is drawn from this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from polyhead.arrays import Array, numbered
from polyhead.data.fields import GROUP, Record
from polyhead.data.sources import Row
from polyhead.evaluation.bootstrap import FEWEST, Estimate, resample
from polyhead.evaluation.confidence import Claims
from polyhead.evaluation.overlap import fingerprints
from polyhead.evaluation.scoring import Scorer
from polyhead.evaluation.slices import slices_of
from polyhead.serving.predictor import characters
from polyhead.tasks.codec import Codec

FEW_GROUPS = 20


@dataclass
class System:
    name: str
    predictions: list[Record]
    seen: dict[str, Array] = field(default_factory=dict)
    """The fingerprints of the rows that it has seen, if they are known."""
    history: list[dict[str, Any]] = field(default_factory=list)
    """Of its training."""


class Slice(NamedTuple):
    name: str
    rows: int
    scores: list[Estimate | None]
    """The main metric, for each system."""


class Study:
    def __init__(
        self,
        codec: Codec,
        scorer: Scorer,
        rows: Sequence[Row],
        systems: Sequence[System],
        metric: str | None = None,
        group: str | None = None,
    ) -> None:
        """If a `group` is named, the records have it."""
        self.codec, self.metrics, self.rows, self.systems = codec, scorer.metrics, rows, systems
        self.records = records = [row.record for row in rows]
        prints = fingerprints(codec, records)
        self.groupings = _groupings(codec, records, prints, group)
        self.unit, self.groups = self._grouping(np.arange(len(rows)))
        self.overlaps = [{part: int(np.isin(prints, own).sum()) for part, own in one.seen.items()} for one in systems]
        self.counts = [self.metrics.counts(records, system.predictions) for system in systems]
        self.claims = [Claims.of(self.metrics, records, system.predictions) for system in systems]
        self.estimates = resample([partial(self._score, index) for index in range(len(systems))], self.groups)
        self.scores = [
            self._score(index, np.ones(len(rows))) | scorer.extra(records, system.predictions, self.estimates[index])
            for index, system in enumerate(systems)
        ]
        self.metric = next(name for name in [metric, *self.metrics.names()] if name in self.estimates[0])

    def _grouping(self, members: Array) -> tuple[str, Array]:
        """The first that parts these rows, since every resample of a single group is the same."""
        unit, groups = next((own for own in self.groupings if np.ptp(own[1][members])), self.groupings[-1])
        return unit, np.unique(groups[members], return_inverse=True)[1]

    def _score(self, index: int, weights: Array) -> dict[str, Any]:
        scores, claims = self.metrics.summarise(self.counts[index], weights), self.claims[index]
        return scores | ({"calibration_error": claims.error(weights)} if len(claims.rows) else {})

    def differences(self) -> list[dict[str, Estimate]]:
        """Each later system's scores less the first's."""
        first, *others = self.estimates
        return [{name: own[name].minus(first[name]) for name in first if name in own} for own in others]

    def slices(self, columns: Sequence[str]) -> dict[str, list[Slice]]:
        found: dict[str, list[Slice]] = {}
        for title, name, members in slices_of(self.rows, list(map(characters, self.records)), columns):
            counts = [{key: values[members] for key, values in own.items()} for own in self.counts]
            scorers = [partial(self.metrics.summarise, own) for own in counts]
            estimates = resample(scorers, self._grouping(members)[1], FEWEST)
            found.setdefault(title, []).append(Slice(name, len(members), [own.get(self.metric) for own in estimates]))
        return found

    def protocol(self) -> str:
        count = self.groups.max() + 1
        unit = "rows" if count == len(self.rows) else f"{count:,} groups, by {self.unit}"
        rough = " With so few, the intervals are rough." * bool(count < FEW_GROUPS)
        resamples = len(self.estimates[0][self.metric].drawn)
        return f"{len(self.rows):,} rows. 95% intervals from {resamples:,} resamples of the {unit}.{rough}"

    def warnings(self) -> list[str]:
        return [
            f"{system.name}: {count:,} of these rows were in its {part} data."
            for system, overlap in zip(self.systems, self.overlaps, strict=True)
            for part, count in overlap.items()
            if count
        ]


def _groupings(codec: Codec, records: Sequence[Record], prints: Array, column: str | None) -> list[tuple[str, Array]]:
    """The ways in which rows belong together, the preferred first. In the last, only copies of a text do."""
    keys = [(column, GROUP.name), (codec.related_by, codec.related_by)]
    named = [(name, numbered(record.get(key) for record in records)) for name, key in keys if name and key]
    return [*named, ("text", numbered(prints.tolist()))]
