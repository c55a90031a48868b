"""Adjusting confidences to how often they proved right. It never changes what is predicted."""

from collections.abc import Sequence

import numpy as np

from polyhead.arrays import Array, softmax
from polyhead.data.fields import Record

FLOOR = 5e-7
"""Half of the last digit that predictions keep."""


def calibrate(predictions: Sequence[Record], slope: float, shift: float) -> None:
    """In place. Labels' logits are multiplied by `slope`; a span's or a link's log-odds also get `shift`."""
    if labelled := [prediction["probabilities"] for prediction in predictions if prediction.get("probabilities")]:
        scaled = softmax(slope * logs([list(odds.values()) for odds in labelled]))
        for odds, row in zip(labelled, scaled.round(6).tolist(), strict=True):
            odds.update(zip(list(odds), row, strict=True))
    parts = [part for prediction in predictions for name in ("spans", "links") for part in prediction.get(name, ())]
    adjusted = softmax(slope * two_sided([part["confidence"] for part in parts]) + [0, shift])[:, 1]
    for part, confidence in zip(parts, adjusted.round(6).tolist(), strict=True):
        part["confidence"] = confidence


def logs(probabilities: object) -> Array:
    return np.log(np.maximum(np.asarray(probabilities, float), FLOOR))


def two_sided(confidences: Sequence[float]) -> Array:
    """(claims, 2): the logits of being wrong and of being right."""
    return logs(np.stack([np.subtract(1, confidences), confidences], 1))
