"""Training speed and memory on a million rows, against ten thousand.

    python scripts/benchmark_scale.py [--rows N] [--steps N] [train's settings]

Each row joins the halves of two SemEval-2017 tweets, so the vocabulary grows with the rows, as in real data.
The two runs take turns of a few steps in one process.
"""

import argparse
import random
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from polyhead.config.compose import compose
from polyhead.config.schema import TrainConfig
from polyhead.data import sources, writing
from polyhead.data.fields import Columns
from polyhead.tasks.classification.codec import LABEL, TEXT
from polyhead.training.prepare import prepare
from polyhead.training.splits import Splits

SMALL, TURN = 10_000, 5


def write_rows(path: Path, count: int) -> None:
    tweets = [row.record for row in sources.read("corpus:semeval2017:train", Columns([TEXT, LABEL], {}))]
    rng = random.Random(0)

    def row() -> dict[str, str]:
        first, second = rng.sample(tweets, 2)
        start, end = first["text"].split(), second["text"].split()
        return first | {"text": " ".join(start[: len(start) // 2] + end[len(end) // 2 :])}

    writing.write_file(path, (row() for _ in range(count)), flatten=())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("settings", nargs="*")
    options, loops = parser.parse_args(), {}
    with TemporaryDirectory() as folder:
        for count in (SMALL, options.rows):
            write_rows(path := Path(folder, f"{count}.jsonl"), count)
            config = compose(TrainConfig, [f"data.train={path}", "data.dev_share=0", *options.settings])
            started = time.perf_counter()
            loops[count] = prepare(config, [Splits.read(config)]).loop.steps()
            seconds, memory = time.perf_counter() - started, psutil.Process().memory_info()
            own = (memory.rss - memory.shared) / 1e6
            print(f"{count:>9,} rows: prepared in {seconds:.0f} s; the process holds {own:,.0f} MB", flush=True)
    spent = dict.fromkeys(loops, 0.0)
    for turn in range(1 + options.steps // TURN):
        for count, steps in loops.items():
            started = time.perf_counter()
            float([*islice(steps, TURN)][-1].loss)
            spent[count] += (time.perf_counter() - started) * bool(turn)
    for count, seconds in spent.items():
        print(
            f"{count:>9,} rows: {options.steps / seconds:.2f} steps/s, {spent[SMALL] / seconds:.1%} of the small run's"
        )


if __name__ == "__main__":
    main()
