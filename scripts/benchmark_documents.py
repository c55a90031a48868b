"""Prediction on documents: growth with length, and several heads on one encoder against a pass for each.

python scripts/benchmark_documents.py checkpoints/gum corpus:litbank:test --words 2000 20000
"""

import argparse
from functools import partial
from pathlib import Path

from turns import Contestant, Turns, race

from polyhead.data import sources
from polyhead.data.chains import DOCUMENT
from polyhead.data.fields import Columns
from polyhead.serving.manifest import Manifest


def predict(checkpoint: str, heads: list[str | None], text: str, calls: int, turns: Turns) -> None:
    import polyhead

    models = [polyhead.load(checkpoint, device="cpu", head=head) for head in heads]
    turns.start()
    for _ in range(calls):
        for model in models:
            model.predict(text)
        turns.done(len(text.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint")
    parser.add_argument("source", help="its texts are joined into one")
    parser.add_argument("--words", type=int, nargs="+", default=[2000, 20000])
    parser.add_argument("--calls", type=int, default=4, help="the first is not counted")
    options = parser.parse_args()
    words = [
        word for row in sources.read(options.source, Columns([DOCUMENT], {})) for word in row.record["text"].split()
    ]
    heads = Manifest.load(Path(options.checkpoint)).codecs
    ways: dict[str, list[str | None]] = {"one model": [None]} | ({"a model a head": [*heads]} if len(heads) > 1 else {})
    contestants: dict[str, Contestant] = {}
    for size in options.words:
        text = " ".join(words[index % len(words)] for index in range(size))
        for way, own in ways.items():
            contestants[f"{size:,} words, {way}"] = partial(predict, options.checkpoint, own, text, options.calls)
    for name, result in race(contestants).items():
        print(f"{name:<32}{result.rate(skip=1):8,.0f} words/s   peak {result.peak_mb:,} MB")


if __name__ == "__main__":
    main()
