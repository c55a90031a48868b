"""Prediction speed of a bundle, of its checkpoint and of other runtimes, from raw text.

    python scripts/benchmark_prediction.py checkpoints/semeval2013 bundles/semeval2013
    python scripts/benchmark_prediction.py CHECKPOINT BUNDLE --rows 1 --calls 400 --peers pipeline     # latency
    python scripts/benchmark_prediction.py CHECKPOINT BUNDLE --source corpus:cefr:test --join 20 --peers torch

For grading, the peers read each answer and its reference as one text.
"""

import argparse
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import yaml
from peers import PEERS
from turns import Turns, race, report

import polyhead
from polyhead.data import sources
from polyhead.data.fields import Record
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import columns_for


def run_polyhead(folder: Path, calls: list[list[Record]], turns: Turns) -> None:
    model = polyhead.load(folder)
    turns.start()
    for records in calls:
        turns.done(len(model.predict(records)))


def run_peer(peer: str, encoder: str, calls: list[list[Record]], turns: Turns) -> None:
    by_call = [[r.get("text") or " ".join([r["answer"], *r.get("reference", [])]) for r in call] for call in calls]
    predict = PEERS[peer](encoder, by_call[0])
    turns.start()
    for texts in by_call:
        predict(texts)
        turns.done(len(texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--source", default="corpus:semeval2017:test")
    parser.add_argument("--rows", type=int, default=500, help="rows in a call")
    parser.add_argument("--join", type=int, default=1, help="the source's texts in a row")
    parser.add_argument("--calls", type=int, default=4, help="the first quarter is warm-up")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--bundles", nargs="*", type=Path, default=[], help="other bundles to race")
    options = parser.parse_args()
    columns = columns_for(Manifest.load(options.bundle), {}, gold=False)
    records, field = cycle(row.record for row in sources.read(options.source, columns)), columns.fields[0].name

    def row() -> Record:
        joined = list(islice(records, options.join))
        return joined[0] | {field: " ".join(record[field] for record in joined)}

    calls = [[row() for _ in range(options.rows)] for _ in range(options.calls)]
    encoder = yaml.safe_load((options.checkpoint / "config.yaml").read_bytes())["encoder"]["name"]
    contestants = {
        "polyhead": partial(run_polyhead, options.bundle, calls),
        "its checkpoint": partial(run_polyhead, options.checkpoint, calls),
        **{other.name: partial(run_polyhead, other, calls) for other in options.bundles},
        **{peer: partial(run_peer, peer, encoder, calls) for peer in options.peers},
    }
    report(race(contestants), skip=options.calls // 4)


if __name__ == "__main__":
    main()
