"""Prediction speed of Polyhead and of transformers' pipeline, from raw text to labels.

    python scripts/benchmark_prediction.py checkpoints/semeval2013 --texts 1000
    python scripts/benchmark_prediction.py checkpoints/semeval2013 --texts 1         # latency
    python scripts/benchmark_prediction.py checkpoints/semeval2013 --texts 50 --join 10   # long texts

The pipeline runs the same encoder under an untrained head, which costs the same, and does no tweet preprocessing.
"""

import argparse
from functools import partial
from pathlib import Path

import yaml
from turns import Turns, race, report

from polyhead.data.corpora import CORPORA


def run_polyhead(checkpoint: Path, calls: list[list[str]], turns: Turns) -> None:
    import polyhead

    model = polyhead.load(checkpoint)
    turns.start()
    for texts in calls:
        turns.done(len(model.predict(texts)))


def run_pipeline(encoder: str, tuned: bool, calls: list[list[str]], turns: Turns) -> None:
    import torch
    import transformers

    from polyhead.config.schema import Device, Precision
    from polyhead.modeling.hardware import choose_device, choose_dtype, keep_freed_memory

    dtype = choose_dtype(Precision.auto, choose_device(Device.auto)) if tuned else torch.float32
    if tuned:
        keep_freed_memory()
    pipeline = transformers.pipeline("text-classification", encoder, dtype=dtype, truncation=True)
    turns.start()
    for texts in calls:
        turns.done(len(pipeline(sorted(texts, key=len), batch_size=32) if tuned else pipeline(texts)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--texts", type=int, default=1000, help="texts in a call")
    parser.add_argument("--join", type=int, default=1, help="tweets in a text")
    parser.add_argument("--calls", type=int, default=4, help="the first quarter is warm-up")
    options = parser.parse_args()
    tweets = [tweet["text"] for _, tweet in CORPORA["semeval2017"].rows("test")]
    texts = [" ".join(tweets[start : start + options.join]) for start in range(0, len(tweets), options.join)]
    calls = [texts[call * options.texts :][: options.texts] for call in range(options.calls)]
    encoder = yaml.safe_load((options.checkpoint / "config.yaml").read_bytes())["encoder"]["name"]
    contestants = {
        "polyhead": partial(run_polyhead, options.checkpoint, calls),
        "pipeline, default": partial(run_pipeline, encoder, False, calls),
        "pipeline, tuned": partial(run_pipeline, encoder, True, calls),
    }
    report(race(contestants), skip=options.calls // 4)


if __name__ == "__main__":
    main()
