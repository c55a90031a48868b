"""The methods that these tasks were first solved with, on scikit-learn and NLTK. docs/baselines.md describes them.

`baseline:FAMILY-NAME` is the entry NAME in the `METHODS` of the module FAMILY. A method goes from training
records, which may be none, and the records to predict, to predictions as a model gives them.
"""

import importlib
import importlib.util
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from polyhead import tasks
from polyhead.config.schema import TrainDataConfig
from polyhead.data import sources
from polyhead.data.fields import Columns, Field, Record, check_mapping
from polyhead.errors import require, suggest

SCHEME = "baseline:"
Predict = Callable[[Sequence[Record], Sequence[Record]], list[Record]]
FAMILIES = {
    "sentiment": ("sentiment", ("classification",)),
    "targets": ("targets", ("tagging", "opinions")),
    "events": ("anaphora", ("anaphora",)),
    "grading": ("grading", ("grading",)),
    "complexity": ("complexity", ("complexity",)),
}
"""Each one's task, and the kinds of head that it can be compared with."""


@dataclass
class Method:
    task: str
    kinds: tuple[str, ...]
    predict: Predict
    needs_labels: bool

    @property
    def fields(self) -> Sequence[Field]:
        return tasks.codec_class(self.kinds[0]).training_fields

    def training_records(self, source: str | None, columns: Mapping[str, str]) -> list[Record]:
        require(source or not self.needs_labels, "this baseline learns from labelled rows. Add data.train=FILE.")
        return [row.record for row in sources.read_all(source, Columns(self.fields, {}, columns))] if source else []

    def run(self, source: str, data: TrainDataConfig) -> Iterator[Record]:
        """Each row with its prediction. Some methods learn from all the rows, so all are read first."""
        check_mapping(data.columns, self.fields)
        train = self.training_records(data.train, data.columns)
        rows = list(sources.read(source, Columns([f for f in self.fields if not f.gold], data.columns), data.sheet))
        predictions = self.predict(train, [row.record for row in rows]) if rows else []
        return (row.given | {"prediction": own} for row, own in zip(rows, predictions, strict=True))


def find(name: str) -> Method:
    family, _, method = name.removeprefix(SCHEME).partition("-")
    require(
        importlib.util.find_spec("nltk"), "baselines need NLTK. In Polyhead's folder, run: pip install '.[baselines]'"
    )
    if family not in FAMILIES or method not in _methods(family):
        known = [f"{own}-{name}" for own in FAMILIES for name in _methods(own)]
        require(False, f"there is no {name}. {suggest(name.removeprefix(SCHEME), known)}")
    return Method(*FAMILIES[family], *_methods(family)[method])


def _methods(family: str) -> dict[str, tuple[Predict, bool]]:
    """Each method, and whether it needs labels."""
    return importlib.import_module(f"{__name__}.{family}").METHODS
