"""Prediction speed from raw text, through each interface and on few and many rows, beside the peers.

    python scripts/benchmark_prediction.py checkpoints/gum bundles/gum checkpoints/cefr bundles/cefr
    python scripts/benchmark_prediction.py bundles/gum --interfaces Python --sizes 100000 --peers pipeline openvino

A checkpoint's peer is tuned torch, and a bundle's tuned ONNX Runtime. The texts are from corpora that no recipe
trains on for that head. The size 50x20 is 50 rows, each of which joins 20 texts.
"""

import argparse
import random
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

import peers
from interfaces import INTERFACES, Records, Runtime
from turns import Result, Turns, race

from polyhead.data import sources
from polyhead.evaluation.tables import as_markdown
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import columns_for, sole_head

SOURCES = {
    "classification": "corpus:semeval2017:test",
    "tagging": "corpus:bingliu9:all",
    "opinions": "corpus:bingliu9:all",
    "anaphora": "corpus:onestop:train",
    "complexity": "corpus:onestop:train",
    "grading": "corpus:scientsbank:unseen_domains",
}
FEW_TEXTS, MOST_CALLS = 2000, 30
"""A size is repeated until it has had this many texts, or calls. A command runs once."""


class Size(NamedTuple):
    rows: int
    joined: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*map(int, text.split("x")))

    def __str__(self) -> str:
        return f"{self.rows:,}" + f" x {self.joined}" * (self.joined > 1)


def shuffled(manifest: Manifest, source: str | None) -> Records:
    columns = columns_for(manifest, {}, gold=False)
    records = [row.record for row in sources.read(source or SOURCES[sole_head(manifest)[1].kind], columns)]
    return random.Random(0).sample(records, len(records))


def play(interface: str, runtime: Runtime, records: Records, calls: list[Size], turns: Turns) -> None:
    supply, field = cycle(records), next(iter(records[0]))

    def rows(size: Size) -> Records:
        groups = (list(islice(supply, size.joined)) for _ in range(size.rows))
        return [group[0] | {field: " ".join(record[field] for record in group)} for group in groups]

    with INTERFACES[interface](runtime) as ready:
        for size in (Size(200), Size(8, 20), Size(1)) if interface != "command" else ():  # warm-up
            ready(rows(size))()
        turns.start()
        for size in calls:
            call = ready(rows(size))
            turns.restart()
            call()
            turns.done(size.rows)


def measure(interface: str, runtimes: list[Runtime], records: Records, sizes: list[Size]) -> list[list[str]]:
    """A table's row for each size. The first runtime is Polyhead's."""
    most = 1 if interface == "command" else MOST_CALLS
    sizes = [size for size in sizes if interface != "clients" or size.rows > 1]
    calls = [size for size in sizes for _ in range(min(-(-FEW_TEXTS // (size.rows * size.joined)), most))]
    results = race({runtime: partial(play, interface, runtime, records, calls) for runtime in runtimes})

    def rate(result: Result, size: Size) -> float:
        return Result([turn for turn, own in zip(result.turns, calls, strict=True) if own == size]).rate(0)

    table = []
    for size in sizes:
        ours, *theirs = (rate(result, size) for result in results.values())
        leads = (f"{one.peer} {ours / other:.2f}x" for one, other in zip(runtimes[1:], theirs, strict=True))
        table.append([interface, str(size), f"{ours:,.1f}", ", ".join(leads), str(results[runtimes[0]].peak_mb)])
    return table


def prepare(peer_names: list[str], manifest: Manifest, texts: list[str], folder: Path, turns: Turns) -> None:
    """A contestant, so that it has a process of its own."""
    peers.prepare(peer_names, manifest.encoder, manifest.tokenizer, texts, folder)
    turns.start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path, help="checkpoints and bundles")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--sizes", nargs="+", type=Size.parse, default=[Size(1), Size(1000), Size(1, 20), Size(50, 20)])
    parser.add_argument("--peers", nargs="*", choices=peers.PEERS)
    parser.add_argument("--source", help="other texts")
    options = parser.parse_args()
    for model in options.models:
        manifest = Manifest.load(model)
        records = shuffled(manifest, options.source)
        names = ["onnxruntime" if manifest.bundle else "torch"] if options.peers is None else options.peers
        table = [[str(model), "rows", "rows/s", "lead", "peak MB"]]
        with TemporaryDirectory() as scratch:
            race(
                {name: partial(prepare, names, manifest, peers.texts_of(records), Path(scratch)) for name in names[:1]}
            )
            runtimes = [Runtime(model), *(Runtime(Path(scratch), name) for name in names)]
            for interface in options.interfaces:
                table += measure(interface, runtimes, records, options.sizes)
        print(as_markdown(table), flush=True)


if __name__ == "__main__":
    main()
