"""What a cheaper form of a model costs on the dev rows."""

from collections.abc import Sequence
from typing import NamedTuple

from tqdm import tqdm

from polyhead.data.fields import Record
from polyhead.data.sources import Row
from polyhead.evaluation.scoring import Scorer
from polyhead.export.evidence import Evidence
from polyhead.serving.predictor import Predictor, sole_head
from polyhead.tasks.metrics import ERRORS
from polyhead.training.history import History

MAX_COST = 0.005
ENOUGH_ROWS, ENOUGH_CHARACTERS = 200, 50_000
"""With less of both, one changed prediction is already over `MAX_COST`, and none changing proves little."""


class Cost(NamedTuple):
    head: str
    metric: str
    rows: int
    before: float
    after: float

    @property
    def small(self) -> bool:
        return self.before - self.after < MAX_COST

    def __str__(self) -> str:
        return f"{self.head}: {self.metric} goes from {self.before:.4f} to {self.after:.4f} on {self.rows:,} dev rows"


def measure(exact: Predictor, cheap: Predictor | list[Record], dev: Sequence[Record], history: History) -> Cost:
    """`cheap` may be its predictions. An error, such as RMSE, has no points: the head's next metric stands in."""
    head, codec = sole_head(exact.manifest)
    scorer, own = Scorer(codec), history.head(head)["task"].get("metric")
    metric = next(name for name in [own, *scorer.metrics.names()] if name and name not in ERRORS)

    def score(model: Predictor | list[Record]) -> float:
        if isinstance(model, list):
            return scorer.metrics.scores(dev, model)[metric]
        predicted = model.stream(Row(record, record) for record in dev)
        return scorer(dev, tqdm(predicted, total=len(dev), unit="row", disable=None, leave=False))[metric]

    return Cost(head, metric, len(dev), score(exact), score(cheap))


def why_unmeasurable(evidence: Evidence) -> str | None:
    if not evidence.dev:
        return evidence.lack
    characters = sum(len(record.get("text") or record.get("answer") or "") for record in evidence.dev)
    few = len(evidence.dev) < ENOUGH_ROWS and characters < ENOUGH_CHARACTERS
    return f"{len(evidence.dev)} dev rows are too few" if few else None
