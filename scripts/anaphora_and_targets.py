"""Does anaphora resolution help to find opinion targets? One model, scored with and without its `refers_to`.

python scripts/anaphora_and_targets.py

Without a checkpoint, this first trains the recipes `gum` and `darmstadt`, unless they are in checkpoints/.
"""

import argparse
from pathlib import Path

from resampling import resample, with_interval

import polyhead
from polyhead import cli
from polyhead.arrays import Array
from polyhead.data import sources
from polyhead.serving.manifest import MANIFEST
from polyhead.serving.predictor import columns_for
from polyhead.tasks.anaphora.partitions import rates
from polyhead.tasks.opinions.metrics import ARMS, count

SOURCES = ["corpus:darmstadt:test", "corpus:bingliu9_reviews:all"]


def score(totals: dict[str, Array]) -> dict[str, float]:
    return {f"{arm} {rate}": value for arm in ARMS for rate, value in rates(totals[arm]).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", nargs="?")
    parser.add_argument("--sources", nargs="+", default=SOURCES)
    options = parser.parse_args()
    for recipe in () if options.checkpoint else ("gum", "darmstadt"):
        if not Path("checkpoints", recipe, MANIFEST).exists():
            cli.main(["train", f"experiment={recipe}"])
    model = polyhead.load(options.checkpoint or "checkpoints/darmstadt")
    for source in options.sources:
        rows = sources.read_all(source, columns_for(model.manifest, {}, gold=True))
        counts = [count(row.record, out["prediction"]) for row, out in zip(rows, model.stream(rows), strict=True)]
        figures = resample(counts, score)
        print(f"{source}: {len(rows)} reviews, {sum(each['resolved'][1] for each in counts):.0f} targets")
        for rate in ("precision", "recall", "f1"):
            (with_it, drawn_with), (without, drawn_without) = (figures[f"{arm} {rate}"] for arm in ARMS)
            gains = drawn_with - drawn_without  # paired: both arms have the same resamples
            p = min(1, 2 * (min((gains <= 0).sum(), (gains >= 0).sum()) + 1) / (len(gains) + 1))
            gain = with_interval(with_it - without, gains)
            print(f"  {rate:<10} without {100 * without:.1f}   with {100 * with_it:.1f}   gain {gain}   p {p:.4f}")


if __name__ == "__main__":
    main()
