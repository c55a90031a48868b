"""Making sure that exported graphs give what torch gives."""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

from polyhead.data.fields import Record
from polyhead.errors import PolyheadError, first_line, require
from polyhead.serving.predictor import Predictor, sole_head

TOLERANCE = 2e-3
STORY = (
    "Mira bought a lamp, and she loved it at first. Her brother said that the light was far too dim. "
    "They took it back to the shop, where nobody would help them. That made him angry! Was the refund ever paid?"
)


def story(words: int, skip: int = 0) -> str:
    return " ".join(islice(cycle(STORY.split()), skip, skip + words))


TRACED = [story(19), story(27, 5), story(12, 21)]


def compare(ours: Predictor, torchs: Predictor, rows: Sequence[Record]) -> int:
    """On these rows and on made-up texts, from one word to over a window, together and alone. Gives their number."""
    head, codec = sole_head(ours.manifest)
    lengths = (1, 2, 5, 40, 3 * ours.manifest.tokenizer.window // 2)
    probes = codec.probes([story(words, skip) for skip, words in enumerate(lengths)])
    records = [*probes, *rows]
    expected = torchs.predictions(records)
    try:
        found = ours.predictions(records) + [ours.predictions([probe])[0] for probe in probes]
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise PolyheadError(f"the exported head '{head}' fails at other sizes: {first_line(error)}") from error
    wrong = sum(not agree(*pair) for pair in zip(found, expected + expected[: len(probes)], strict=True))
    require(not wrong, f"the exported head '{head}' disagrees with torch on {wrong} of {len(found)} inputs.")
    return len(records)


def agree(found: Any, expected: Any) -> bool:
    """Equal, but for the last digits of floats at any depth."""
    match found, expected:
        case dict(), dict():
            return found.keys() == expected.keys() and all(agree(found[key], expected[key]) for key in found)
        case list(), list():
            return len(found) == len(expected) and all(map(agree, found, expected))
        case float(), float():
            return math.isclose(found, expected, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return found == expected
