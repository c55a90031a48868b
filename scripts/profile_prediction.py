"""Where a checkpoint's prediction time goes: its encoder, its head's layers, decoding, and the rest.

python scripts/profile_prediction.py checkpoints/laptop14 corpus:laptop14:test
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import Any

import polyhead
from polyhead.data import sources
from polyhead.serving.predictor import columns_for, sole_head


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint")
    parser.add_argument("source")
    parser.add_argument("--rows", type=int, default=1000)
    options = parser.parse_args()
    predictor = polyhead.load(options.checkpoint, device="cpu")
    model, (_, codec) = predictor.infer.__self__, sole_head(predictor.manifest)
    rows = sources.read(options.source, columns_for(predictor.manifest, {}, gold=False))
    inputs = [row.given for row in islice(rows, options.rows)]
    predictor.predict(inputs)  # warm-up
    seconds: Counter[str] = Counter()

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            started = time.perf_counter()
            result = function(*arguments, **keywords)
            seconds[part] += time.perf_counter() - started
            return result

        return call

    model.encoder.forward = timed("encoder", model.encoder.forward)
    codec.flow = timed("head", codec.flow)
    codec.encode, codec.decode = timed("encoding", codec.encode), timed("decoding", codec.decode)
    timed("all", predictor.predict)(inputs)
    shares = ", ".join(f"{part} {seconds[part] / seconds['encoder']:.1%}" for part in ("head", "decoding", "encoding"))
    print(f"{len(inputs) / seconds['all']:.0f} rows/s. On top of the encoder's time: {shares}")


if __name__ == "__main__":
    main()
