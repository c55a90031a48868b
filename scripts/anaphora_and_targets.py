"""Does anaphora resolution help to find opinion targets? One model, scored with and without its `refers_to`.

python scripts/anaphora_and_targets.py

Without a checkpoint, this first trains the recipes `gum` and `darmstadt`, unless they are in checkpoints/.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import polyhead
from polyhead import cli
from polyhead.data import sources
from polyhead.evaluation.bootstrap import resample
from polyhead.evaluation.tables import with_interval
from polyhead.serving.manifest import MANIFEST
from polyhead.serving.predictor import columns_for
from polyhead.tasks.opinions.metrics import ARMS, OpinionsMetrics

SOURCES = ["corpus:darmstadt:test", "corpus:bingliu9_reviews:all"]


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
        metrics = OpinionsMetrics(None)
        counts = metrics.counts([row.record for row in rows], [out["prediction"] for out in model.stream(rows)])
        [figures] = resample([partial(metrics.summarise, counts)], np.arange(len(rows)))
        print(f"{source}: {len(rows)} reviews, {counts['resolved'][:, 1].sum():.0f} targets")
        for rate in ("precision", "recall", "f1"):
            with_it, without = (figures[f"{arm}_{rate}"] for arm in ARMS)
            gain = with_it.minus(without)
            both = f"without {without.value:.3f}  with {with_it.value:.3f}"
            print(f"  {rate:<10} {both}  gain {with_interval(gain)}  p {gain.p:.3f}")


if __name__ == "__main__":
    main()
