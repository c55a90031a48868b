"""Distillation: a teacher's predictions become more training records. So it works for any head and tokenizer."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from tqdm import tqdm

from polyhead.data.fields import Columns, Field, Record
from polyhead.data.sources import Row
from polyhead.errors import PolyheadError, require
from polyhead.serving.predictor import Predictor
from polyhead.tasks.codec import Codec
from polyhead.tasks.labels import PROBABILITIES


def _as_prediction(value: Any) -> Record:
    if not isinstance(value, dict):
        raise PolyheadError("expected the JSON Lines that predict writes.")
    return value


PREDICTION = Field("prediction", _as_prediction)


def unlabelled_columns(codec: Codec, trained: dict[str, str], has_teacher: bool) -> Columns:
    """Without a teacher to run, the rows must bring its predictions."""
    inputs = [field for field in codec.fields() if not field.gold]
    return Columns(inputs + [PREDICTION] * (not has_teacher), {}, trained)


def ask(teacher: Predictor, name: str, codec: Codec, texts: Sequence[Sequence[Record]]) -> Iterator[Record]:
    """Each record with the prediction of the teacher's head for this task."""
    fitting = [head for head, own in teacher.manifest.codecs.items() if own.kind == codec.kind]
    require(fitting, f"it has no head of the kind {codec.kind}.")
    require(name in fitting or not fitting[1:], f"it has the heads {fitting}. Set task.name to the one to learn from.")
    teacher = teacher.only(name if name in fitting else fitting[0])
    rows = (Row(record, teacher.columns.parse(record)) for record in chain(*texts))
    yield from tqdm(teacher.stream(rows), "teacher", sum(map(len, texts)), unit="row", disable=None, leave=False)


def imitate(codec: Codec, predicted: Iterable[Record]) -> Iterator[Record]:
    """Records whose gold is the prediction, checked as any gold is. A label keeps its probabilities."""
    columns = Columns([*codec.fields(), PROBABILITIES], {})
    inputs = [field.name for field in codec.fields() if not field.gold]
    for record in predicted:
        if not (prediction := record[PREDICTION.name]).get("empty"):
            gold = codec.imitate(prediction)
            require(gold, f"a prediction has {', '.join(prediction)}, which is not what this task learns.")
            gold |= {name: prediction[name] for name in prediction.keys() & {PROBABILITIES.name}}
            yield columns.parse({name: record[name] for name in inputs if name in record} | gold)
